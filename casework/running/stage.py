"""What running cases adds to the foundation."""

from casework.packets.releases import latest_case_release
from casework.running.tallies import tallies
from casework.running.tasks import HANDLERS, JOB_KINDS
from civi import registry
from civi.jobs import handlers
from civi.models import Job, Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted


def register() -> None:
    handlers.register(*HANDLERS.values())
    registry.sections.append(Section(440, "Cases", "Case runs", "case-runs:list", benchmark="cases"))
    registry.stages.append(Stage(130, _describe, benchmark="cases"))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    study, release = member.study, latest_case_release(member.study)
    if release is None:
        return Card("Run", "None yet", "Needs a release", "case-runs:list"), []
    rows = tallies(list(release.runs.all()))
    if not rows:
        detail = f"Release {release.name} has no attempts yet. The built-in agents need no key."
        start = NextAction(Role.RESEARCHER, "Run a model on the cases", detail, "Set up", study.url("case-runs:new"))
        return Card("Run", "None yet", f"On release {release.name}", "case-runs:list"), [start]
    total, unscored = sum(row.counts.total() for row in rows), sum(row.counts["unscored"] for row in rows)
    detail = f"{total - unscored:,} of {counted(total, 'attempt')} scored"
    card = Card("Run", counted(len(rows), "run"), detail, "case-runs:list", total - unscored, total)
    paused = study.jobs.filter(kind__in=JOB_KINDS, state=Job.State.PAUSED).order_by("-pk")[:1]
    return card, [
        NextAction(
            Role.RESEARCHER, "A run of cases is paused", job.message or job.label, "Open", job.get_absolute_url()
        )
        for job in paused
    ]
