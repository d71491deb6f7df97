"""Planting faults: a lead's decisions, and what a validator is shown in a question's place."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, F, QuerySet

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.text import counted
from validation.judging._planted_seats import unbegun_faults
from validation.judging.assigning import lock_judging, sync_assignments
from validation.models import PlantedFault, Question, Roster, Share
from validation.outcomes import AWAITING

MAX_PERCENT = 50


@transaction.atomic
def plant_faults(*, study: Study, percent: int, by: Member | None) -> None:
    """Makes `percent` of what nobody has judged yet faulty copies, later questions included. 0 stops planting."""
    if not 0 <= percent <= MAX_PERCENT:
        raise Refused(f"Planted faults can be 0 to {MAX_PERCENT}% of a queue.")
    lock_judging(study.pk)
    if sync_assignments(study).planted_percent == percent:
        return
    unbegun_faults(study.pk).delete()
    Roster.objects.filter(study=study).update(planted_percent=percent, planted_up_to=0)
    sync_assignments(study, regardless=True)
    summary = f"Set planted faults to {percent}% of each queue" if percent else "Stopped planting faults"
    record(study, by, "faults.planted", summary, percent=percent)


@transaction.atomic
def return_originals(*, study: Study, by: Member | None) -> int:
    """Lets validators judge the originals of copies that they handed in, where nobody else can. Returns how many."""
    lock_judging(study.pk)
    if number := sync_assignments(study).set_aside:
        closed = PlantedFault.objects.filter(question__study=study, state=PlantedFault.State.CLOSED)
        closed.filter(question__in=study.questions.filter(AWAITING)).update(state=PlantedFault.State.RETURNED)
        sync_assignments(study, regardless=True)
        record(study, by, "faults.returned", f"Gave {counted(number, 'original')} to those who had judged a copy")
    return number


def return_originals_at_the_end(study: Study) -> None:
    """Once every queue is handed in, so that a team of two leaves no real question unjudged."""
    if roster := Roster.objects.filter(study=study, set_aside__gt=0).first():
        unfinished = Share.objects.filter(validator__in=roster.validators, handed_in__lt=F("assigned"))
        if not unfinished.exists():
            return_originals(study=study, by=None)


def faults_shown_to(member: Member, questions: Collection[int]) -> dict[int, PlantedFault]:
    """Outside the workbench: the faults, by question, whose copies stand in for these until they are closed."""
    return PlantedFault.objects.filter(
        state=PlantedFault.State.QUEUED,
        question__assignments__share__validator=member,
        question__assignments__planted=True,
    ).in_bulk(list(questions))


def kept_from(member: Member) -> QuerySet[Question]:
    """The questions whose originals no form may show the member. So that this marks no copy, it is their queue."""
    planting = Exists(PlantedFault.objects.filter(question__study=member.study_id))
    return Question.objects.filter(planting, AWAITING, assignments__share__validator=member)
