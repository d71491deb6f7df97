"""Grading as a job's task, apart from the agent loop, which never loads a key."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from casework.checks import GRADING_SECONDS, Assessment, Files, Runtime, assess
from casework.grading._keys import hash_of, key_files, keys_for, submission_files
from casework.grading.grades import NewGrade, latest_grades, store_grades
from casework.kinds import KINDS
from casework.models import Grade, Key, Submission
from casework.sandboxing import sandbox_backend
from civi.errors import Refused
from civi.jobs.attempt import Attempt, Stopped
from civi.jobs.control import add_tasks, start_job
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Study, Task

_log = logging.getLogger(__name__)
_KEY_IN_FORCE, _NEWEST_KEY = 0, 1
_CONCURRENCY = 4


@dataclass(frozen=True)
class _Grading:
    """All that one grading needs from the database."""

    submission: Submission
    files: Files
    key: Key | None
    private: Files
    seconds: float

    def __call__(self, attempt: Attempt | None = None) -> NewGrade:
        key, runtime = self.key, Runtime(self.seconds, sandbox_backend)
        try:
            assessment = self._assess(replace(runtime, on_stop=attempt.on_stop) if attempt else runtime)
        except Stopped:
            raise
        except Exception as error:
            if not isinstance(error, Refused):
                _log.exception("A checker failed")
            cause = error if isinstance(error, Refused) else f"{type(error).__name__}. The log has the details."
            assessment = Assessment("unscored", problem=f"The checker failed: {cause}")
            if self.submission.ending != Submission.Ending.SUBMITTED:
                assessment = assess(None, None, handed_in=False)
        return NewGrade(self.submission.pk, key.pk if key else None, hash_of(key) if key else "", assessment)

    def _assess(self, runtime: Runtime) -> Assessment:
        submission, case = self.submission, self.submission.case
        checker = KINDS[case.kind].make_checker(case.schema, self.private) if self.key else None
        handed_in = submission.ending == Submission.Ending.SUBMITTED
        return assess(checker, submission.answer, self.files, handed_in=handed_in, runtime=runtime)


def _prepared(wanted: list[int], *, newest: bool, seconds: float | None = None) -> dict[int, _Grading]:
    submissions = list(Submission.objects.filter(pk__in=wanted).select_related("case", "attempt__run"))
    keys = keys_for({submission.case for submission in submissions}, newest=newest)
    files, private = submission_files(wanted), key_files({key.pk for key in keys.values()})
    gradings = {}
    for submission in submissions:
        key = keys.get(submission.case_id)
        settings = submission.attempt.run.settings if submission.attempt else {}
        limit = seconds or settings.get("grading_seconds", GRADING_SECONDS)
        gradings[submission.pk] = _Grading(submission, files[submission.pk], key, private[key.pk] if key else {}, limit)
    return gradings


class GradingHandler(Handler[NewGrade]):
    """A task's item is a submission, and its part says which key to use. An unscored grade also finishes it."""

    kind = "case-grade"

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], NewGrade]]:
        load = partial(_prepared, seconds=self.job.options.get("grading_seconds"))
        gradings = {
            part: load([task.item for task in tasks if task.part == part], newest=part == _NEWEST_KEY)
            for part in {task.part for task in tasks}
        }
        return [gradings[task.part][task.item] for task in tasks]

    def save(self, finished: list[tuple[Task, NewGrade]]) -> None:
        store_grades([grade for _, grade in finished])

    @classmethod
    def results_url(cls, job: Job) -> str:
        return job.study.url("grading:home")


def queue_grading(*, job: Job, submissions: Iterable[int]) -> None:
    """Adds their grading to a job that is under way."""
    add_tasks(job=job, kind=GradingHandler.kind, work=((_KEY_IN_FORCE, pk) for pk in submissions))


def start_grading(
    *,
    study: Study,
    submissions: Iterable[int],
    by: Member | None,
    label: str = "Grade submissions",
    newest_keys: bool = False,
    seconds: float | None = None,
    foreground: bool = False,
) -> Job:
    """Grades them in a job of its own. `seconds` takes the place of each run's time limit."""
    return start_job(
        study=study,
        kind=GradingHandler.kind,
        label=label,
        work=((_NEWEST_KEY if newest_keys else _KEY_IN_FORCE, pk) for pk in submissions),
        by=by,
        options={"label": label, "regrade": newest_keys, "grading_seconds": seconds},
        concurrency=_CONCURRENCY,
        foreground=foreground,
    )


def grade_now(submission: Submission) -> Grade:
    """Grades it on this thread, which may take as long as the time limit."""
    store_grades([_prepared([submission.pk], newest=False)[submission.pk]()])
    return latest_grades([submission.pk]).get()
