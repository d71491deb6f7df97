"""What this stage adds to the foundation."""

from django.db.models import Count, Q

from civi import registry
from civi.models import Job, Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from evaluation.models import Answer
from evaluation.running.diagnosing import agentic_runs
from evaluation.running.queueing import KINDS
from validation.releases.freezing import latest_release


def register() -> None:
    registry.sections += [
        Section(320, "Answers", "Results", "dashboards:leaderboard", by_release=True),
        Section(330, "Answers", "Diagnosis", "dashboards:arise", by_release=True),
        Section(340, "Answers", "Explorer", "dashboards:explorer", by_release=True),
    ]
    registry.stages.append(Stage(70, _describe))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    study, release = member.study, latest_release(member.study)
    failures = Answer.objects.filter(
        run__in=agentic_runs(release).filter(hidden=False) if release else [], correct=False
    )
    usable = Q(diagnosis=None, question__snapshot__isnull=False) & ~Q(question__quotes_found=False)
    total, done, waiting = failures.aggregate(
        total=Count("pk"), done=Count("diagnosis"), waiting=Count("pk", filter=usable)
    ).values()
    if not total:
        return Card("Diagnose", "None yet", "Needs wrong answers from a search agent", "dashboards:arise"), []
    card = Card("Diagnose", f"{done:,} of {total:,}", "failures diagnosed", "dashboards:arise", done, total)
    read = "Which model is most accurate, and why the others fail."
    url = study.url("dashboards:leaderboard")
    actions = [NextAction(Role.RESEARCHER, "Read the results", read, "Open", url, can_wait=True)]
    if waiting and not study.jobs.filter(kind__in=KINDS, state=Job.State.RUNNING).exists():
        title, detail = f"Diagnose {counted(waiting, 'failure')}", "Each is asked again with its source page."
        actions.insert(0, NextAction(Role.RESEARCHER, title, detail, "Diagnose", study.url("running:diagnose")))
    return card, actions
