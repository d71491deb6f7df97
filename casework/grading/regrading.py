"""Regrading stored submissions with corrected checkers, and what that changed."""

from dataclasses import dataclass, field

from casework.grading._keys import hash_of, keys_for
from casework.grading.grades import latest_grades, needing_grades
from casework.grading.tasks import GradingHandler, start_grading
from casework.models import Case, Grade, Submission
from casework.packets.stored import latest_cases
from civi.grouping import grouped
from civi.models import Job, Member, Study, Task

_WORDS = {True: "passed", False: "failed", None: "open"}


@dataclass
class RegradePlan:
    submissions: list[int] = field(default_factory=list)
    """Those that a newer key or checker would grade, and those that have no verdict yet."""
    codes: list[str] = field(default_factory=list)
    """Their cases."""
    changed_offices: list[str] = field(default_factory=list)
    """Cases whose latest revision has other files or another schema, so that its key cannot grade the earlier work."""


@dataclass(frozen=True)
class GradeChange:
    before: Grade | None
    after: Grade

    @property
    def who(self) -> str:
        attempt = self.after.submission.attempt
        if attempt is None:
            return "A person"
        return attempt.run.model + f" (repeat {attempt.run.repeat})" * (attempt.run.repeat > 1)

    @property
    def statuses(self) -> tuple[str, str]:
        before = self.before.status if self.before else Grade.Status.UNSCORED
        return before.replace("_", " "), self.after.status.replace("_", " ")

    @property
    def checks(self) -> list[str]:
        """Each check that was added, removed or decided differently."""
        before, after = _outcomes(self.before), _outcomes(self.after)
        return [
            f"{name}: {before.get(name, 'new')} → {after.get(name, 'removed')}"
            for name in before | after
            if before and after and before.get(name) != after.get(name)
        ]

    @property
    def differs(self) -> bool:
        return bool(
            len(set(self.statuses)) > 1 or self.checks or (self.before and self.before.score != self.after.score)
        )


def _outcomes(grade: Grade | None) -> dict[str, str]:
    outcomes = grade.outcomes if grade else []
    return {name: _WORDS[passed] + " (optional)" * (not required) for name, required, passed in outcomes}


def plan_regrade(study: Study) -> RegradePlan:
    submissions = Submission.objects.filter(case__study=study)
    cases = Case.objects.filter(pk__in=submissions.values("case")).defer("schema_json", "details").in_bulk()
    current = {pk: hash_of(key) for pk, key in keys_for(cases.values(), newest=True).items()}
    due = dict(needing_grades(submissions).values_list("pk", "case"))
    for pk, case, used in latest_grades(submissions).values_list("submission", "submission__case", "checks_hash"):
        if used != current.get(case, ""):
            due[pk] = case
    offices = dict(latest_cases(study).values_list("code", "fingerprint"))
    changed = {case.code for case in cases.values() if case.fingerprint != offices[case.code]}
    return RegradePlan(sorted(due), sorted({cases[pk].code for pk in due.values()}), sorted(changed))


def start_regrade(
    *, study: Study, by: Member | None, seconds: float | None = None, foreground: bool = False
) -> Job | None:
    """The job that grades again, or None if every grade is up to date."""
    if not (due := plan_regrade(study).submissions):
        return None
    return start_grading(
        study=study,
        submissions=due,
        by=by,
        label="Regrade submissions",
        newest_keys=True,
        seconds=seconds,
        foreground=foreground,
    )


def last_regrade(study: Study) -> Job | None:
    return study.jobs.filter(kind=GradingHandler.kind, options__regrade=True).order_by("pk").last()


def changes_of(job: Job) -> list[GradeChange]:
    """For each submission that the job has regraded, its grades before and after."""
    grades = Grade.objects.filter(submission__in=job.tasks.filter(state=Task.State.DONE).values("item"))
    if job.finished_at:
        grades = grades.filter(created_at__lte=job.finished_at)
    grades = grades.select_related("submission__case", "submission__attempt__run").defer(
        "packed_details", "submission__answer_json", "submission__case__schema_json", "submission__case__details"
    )
    histories = grouped(grades.order_by("submission__case__code", "pk"), lambda grade: grade.submission_id)
    return [
        GradeChange(next((old for old in reversed(history) if old.created_at < job.created_at), None), history[-1])
        for history in histories.values()
    ]
