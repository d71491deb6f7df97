"""What results add to the foundation."""

from casework.grading.grades import latest_grades
from casework.models import CaseAttempt, Submission
from casework.packets.releases import latest_case_release
from casework.results.figures import DECIDED
from civi import registry
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted

_ROUTE = "case-results:leaderboard"


def register() -> None:
    registry.sections.append(Section(480, "Cases", "Case results", _ROUTE, benchmark="cases"))
    registry.stages.append(Stage(150, _describe, benchmark="cases"))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    release = latest_case_release(member.study)
    attempts = CaseAttempt.objects.filter(run__release=release, run__hidden=False)
    done = release and latest_grades(Submission.objects.filter(attempt__in=attempts)).filter(status__in=DECIDED).count()
    if not done:
        return Card("Results", "None yet", "Pass rates, comparisons and replays", _ROUTE), []
    total = attempts.count()
    card = Card("Results", f"{done:,}", f"of {counted(total, 'attempt')} decided", _ROUTE, done, total)
    detail = "See which model passes the most cases, and replay an attempt to see why it failed."
    url = member.study.url(_ROUTE)
    return card, [NextAction(Role.RESEARCHER, "Read the cases’ results", detail, "Open", url, can_wait=True)]
