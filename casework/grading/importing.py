"""Storing submissions that were made elsewhere as a run, and having them graded."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from django.db.models import Count, QuerySet
from django.utils import timezone

from casework.grading._submission_files import HandedIn, read_submissions
from casework.grading.grades import latest_grades, needing_grades
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import start_grading
from casework.models import Case, CaseAttempt, CaseRelease, CaseRun, Grade, Submission
from casework.receipts import digest_of
from civi.audit import record
from civi.blobs import store_blob
from civi.database import long_transaction
from civi.errors import Refused
from civi.grouping import grouped
from civi.models import Job, Member, Study
from civi.text import clean, counted, normalise_space

_MOST_NAME, _MOST_REPEATS = 200, 1000


@dataclass(frozen=True)
class ImportedRuns:
    runs: list[CaseRun]
    """One for each kind of case."""
    is_new: bool
    job: Job | None
    """None if nothing is left to grade."""

    def submissions(self) -> QuerySet[Submission]:
        return Submission.objects.filter(attempt__run__in=self.runs)


def import_submissions(
    *,
    release: CaseRelease,
    path: Path,
    model: str,
    by: Member | None,
    name: str = "",
    kind: str = "",
    repeat: int = 1,
    foreground: bool = False,
) -> ImportedRuns:
    """All or nothing. The same submissions again add nothing, and others under the same name are refused."""
    model, name = normalise_space(clean(model)), clean(name or path.name)
    if not 0 < len(model) <= _MOST_NAME:
        raise Refused(f"The model needs a name of at most {_MOST_NAME} characters.")
    if not 0 < repeat <= _MOST_REPEATS:
        raise Refused(f"A repeat is numbered from 1 to {_MOST_REPEATS:,}.")
    cases = {case.code: case for case in release.cases.order_by("code") if kind in ("", case.kind)}
    with tempfile.TemporaryDirectory() as scratch:
        found = read_submissions(path, name, cases, Path(scratch))
        with long_transaction():
            study, runs, is_new = Study.lock(release.study_id), [], False
            for of_kind in grouped(cases.values(), lambda case: case.kind).values():
                run, created = _run_for(release, model, repeat, of_kind, found, by)
                for case in of_kind if created else ():
                    _store(run, case, found.get(case.code))
                runs.append(run)
                is_new |= created
            if is_new:
                summary = f"Imported {counted(len(found), 'submission')} of {model} from {name}"
                record(study, by, "cases.submissions_imported", summary)
            due = list(needing_grades(Submission.objects.filter(attempt__run__in=runs)).values_list("pk", flat=True))
            job = None
            if due:
                job = start_grading(study=study, submissions=due, by=by, label=f"Grade {model}", foreground=foreground)
    return ImportedRuns(runs, is_new, job)


def _run_for(
    release: CaseRelease, model: str, repeat: int, cases: list[Case], found: dict[str, HandedIn], by: Member | None
) -> tuple[CaseRun, bool]:
    kind, given = cases[0].kind, {case.code: found[case.code] for case in cases if case.code in found}
    content = digest_of(
        {code: [one.answer, {path: file.sha256 for path, file in one.files.items()}] for code, one in given.items()}
    )
    # The content is in the fingerprint and not in the settings, which a model's repeats have in common.
    fingerprint = digest_of(["imported", model, kind, repeat, content])
    earlier = release.runs.filter(imported=True, model=model, kind=kind)
    if run := earlier.filter(repeat=repeat).first():
        if run.fingerprint != fingerprint:
            following = max(earlier.values_list("repeat", flat=True)) + 1
            raise Refused(
                f"“{model}” already has other submissions on release {release}, and they are never replaced. "
                f"Give these another name, or add them as repeat {following} (--repeat {following})."
            )
        return run, False
    fields = {"model": model, "kind": kind, "repeat": repeat, "fingerprint": fingerprint, "created_by": by}
    return release.runs.create(imported=True, **fields), True


def _store(run: CaseRun, case: Case, handed_in: HandedIn | None) -> None:
    attempt = CaseAttempt.objects.create(run=run, case=case, finished_at=timezone.now())
    if handed_in is None:
        freeze_submission(case=case, attempt=attempt, ending=Submission.Ending.STOPPED)
    else:
        files = {path: store_blob(file.read()) for path, file in handed_in.files.items()}
        freeze_submission(case=case, attempt=attempt, answer=handed_in.answer, files=files)


def status_counts(runs: list[CaseRun]) -> dict[int, str]:
    """For each run, how many of its submissions have each status, in words."""
    submissions = Submission.objects.filter(attempt__run__in=runs)
    totals = dict(submissions.values_list("attempt__run").annotate(Count("pk")))
    counts: dict[int, Counter[str]] = {run.pk: Counter() for run in runs}
    for run, status in latest_grades(submissions).values_list("submission__attempt__run", "status"):
        counts[run][status] += 1
    for run, found in counts.items():
        found[Grade.Status.UNSCORED] += totals.get(run, 0) - found.total()
    return {
        run: ", ".join(f"{found[status]:,} {status.label.lower()}" for status in Grade.Status)
        for run, found in counts.items()
    }
