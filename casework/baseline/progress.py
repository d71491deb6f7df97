"""How far a participant has got with each of their cases."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext

from casework.grading.grades import latest_grades
from casework.models import Case, CaseParticipant, Grade, ParticipantDraft, Submission


@dataclass(frozen=True)
class CaseProgress:
    position: int
    case: Case
    work: ParticipantDraft | None
    status: str = ""
    """Its grade's. Only `with_grades` sets it."""

    @property
    def submission(self) -> Submission | None:
        return self.work.draft.submission if self.work else None

    @property
    def state(self) -> str:
        if not self.submission:
            return gettext("Started") if self.work else gettext("Not started")
        return gettext("Handed in") if self.submission.ending == Submission.Ending.SUBMITTED else gettext("Given up")

    @property
    def result(self) -> str:
        return Grade.Status(self.status).label.capitalize() if self.status else ""


def cases_of(participant: CaseParticipant) -> list[CaseProgress]:
    cases = Case.objects.only("code", "title").in_bulk(participant.order)
    rows = ParticipantDraft.objects.filter(participant=participant.pk).select_related("draft__submission")
    work = {row.position: row for row in rows}
    return [CaseProgress(at, cases[pk], work.get(at)) for at, pk in enumerate(participant.order, 1)]


def with_grades(cases: list[CaseProgress]) -> list[CaseProgress]:
    grades = latest_grades([case.submission.pk for case in cases if case.submission])
    statuses = dict(grades.values_list("submission", "status"))
    return [
        replace(case, status=statuses.get(case.submission.pk, "unscored")) if case.submission else case
        for case in cases
    ]
