"""Writing a release's bundle, a piece at a time. Without keys, no file of a key is read."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from django.db.models import OuterRef, Prefetch, QuerySet, Subquery

from casework.files import _layout
from casework.grading.grades import latest_grades, results_of
from casework.models import (
    CaseAttempt,
    CaseFile,
    CaseRelease,
    FileVersion,
    Grade,
    Key,
    KeyFile,
    Step,
    Submission,
    SubmissionFile,
)
from casework.results.report import build_report, described_run
from casework.results.selection import select
from civi.bundles.writing import blob_files, json_file, write_archive
from civi.packing import unpack
from civi.publishing.credits import attribution_of
from civi.publishing.markdown import document
from civi.tables.zips import Entry

_Json = dict[str, Any]
_AT_ONCE = 50
_README = """\
# A CIVI bundle of cases

Check it offline with `civi verify` and the path of this zip or folder.

- release.json, cases.jsonl: the release, and each case with the hashes of its starting files.
- runs.jsonl, attempts.jsonl: each run, and each attempt with its submission and grade.
- steps/N.jsonl: the messages, tool calls and file changes of the attempt on line N, as a hash chain.
- blobs/: every file and file version once, under its SHA-256.
- report.json: the figures.
- keys.jsonl: the private checks, only if they were asked for. Even so, a passing submission shows its case's answer.
"""


def write_bundle(release: CaseRelease, *, with_keys: bool) -> Iterator[bytes]:
    """The caller holds a snapshot of the database, so that the files agree with each other."""
    return write_archive(_files(release, with_keys), kind=_layout.KIND, format=_layout.FORMAT, rules=_layout.RULES)


def _files(release: CaseRelease, with_keys: bool) -> Iterator[Entry]:
    study, selection = release.study, select(release)
    attempts = CaseAttempt.objects.filter(run__release=release).order_by("run", "case__code")
    grades = latest_grades(Submission.objects.filter(attempt__run__release=release))
    keys = Key.objects.filter(case__releases=release) | Key.objects.filter(pk__in=grades.values("key"))
    described = {"study": study.name, "demo": study.is_demo, "name": release.name, "keys": with_keys}
    yield _layout.README, [_readme(release).encode()]
    yield _layout.RELEASE, json_file(described | {"content_hash": release.content_hash})
    yield _layout.CASES, _lines(_cases(release))
    yield _layout.RUNS, _lines(described_run(run) | {"hidden": run.hidden} for run in selection.all_runs)
    yield _layout.REPORT, json_file(build_report(study, selection, selection.kinds))
    yield _layout.ATTEMPTS, _lines(_attempts(attempts, with_keys))
    for number, (pk, imported) in enumerate(attempts.values_list("pk", "run__imported"), 1):
        if not imported:
            yield _layout.steps_file(number), _lines(_steps(pk))
    files: list[QuerySet[Any]] = [
        CaseFile.objects.filter(case__releases=release),
        FileVersion.objects.filter(attempt__run__release=release),
        SubmissionFile.objects.filter(submission__attempt__run__release=release),
    ]
    if with_keys:
        yield _layout.KEYS, _lines(_keys(Key.objects.filter(pk__in=keys.values("pk"))))
        files.append(KeyFile.objects.filter(key__in=keys.values("pk")))
    yield from blob_files(chain.from_iterable(rows.values_list("blob", flat=True).distinct() for rows in files))


def _readme(release: CaseRelease) -> str:
    credits = attribution_of(release.study, release)
    return document([_README.rstrip(), *credits.card_sections([]) * credits.is_given])


def _lines(values: Iterable[_Json]) -> Iterator[bytes]:
    """In ASCII, which can hold whatever a model wrote."""
    return (json.dumps(value).encode() + b"\n" for value in values)


def _hashes(owner: Any) -> dict[str, str]:
    return dict(sorted((file.path, file.blob_id) for file in owner.files.all()))


def _cases(release: CaseRelease) -> Iterator[_Json]:
    labels = ("code", "revision", "kind", "title", "function", "family", "tags")
    given = ("assignment", "details", "schema_json", "fingerprint")
    digests = dict(Key.objects.filter(case__releases=release).values_list("case", "digest"))
    reviewed = set(release.items.filter(reviewed_here=True).values_list("case", flat=True))
    for case in release.cases.order_by("code").prefetch_related("files").iterator(_AT_ONCE):
        fields = {name: getattr(case, name) for name in labels + given}
        yield fields | {"files": _hashes(case), "key": digests.get(case.pk, ""), "reviewed_here": case.pk in reviewed}


def _keys(keys: QuerySet[Key]) -> Iterator[_Json]:
    for key in keys.order_by("pk").select_related("case").prefetch_related("files").iterator(_AT_ONCE):
        yield {"case": key.case.code, "digest": key.digest, "files": _hashes(key)}


def _attempts(attempts: QuerySet[CaseAttempt], with_keys: bool) -> Iterator[_Json]:
    last = Step.objects.filter(attempt=OuterRef("pk")).order_by("-number")[:1]
    grades = Prefetch("submission__grades", Grade.objects.select_related("key").order_by("pk"))
    loaded = attempts.select_related("run", "case", "submission").prefetch_related("submission__files", grades)
    for attempt in loaded.annotate(
        last_number=Subquery(last.values("number")), last_digest=Subquery(last.values("digest"))
    ).iterator(_AT_ONCE):
        submission: Submission | None = getattr(attempt, "submission", None)
        history = list(submission.grades.all()) if submission else []
        yield {
            "run": attempt.run.fingerprint,
            "case": attempt.case.code,
            "steps": 0 if attempt.last_number is None else attempt.last_number + 1,
            "last_digest": attempt.last_digest,
            **{name: getattr(attempt, name) for name in _layout.TOTALS},
            "submission": submission
            and {"ending": submission.ending, "answer": submission.answer_json, "files": _hashes(submission)},
            "grade": _grade(history[-1], with_keys) if history else None,
        }


def _grade(grade: Grade, with_keys: bool) -> _Json:
    """A check's note, or the cause of its failure, may quote what it expected."""
    results = results_of(grade)
    public = {name: getattr(grade, name) for name in ("status", "score", "outcomes", "checks_hash")} | {
        "key": grade.key.digest if grade.key else "",
        "overruled": [result.id for result in results if getattr(result, "overruled", False)],
    }
    return public | ({"problem": grade.problem, "results": list(map(vars, results))} if with_keys else {})


def _steps(attempt: int) -> Iterator[_Json]:
    rows = Step.objects.filter(attempt=attempt).order_by("number").values_list("number", "digest", "packed")
    return (
        {"number": number, "digest": digest, "step": unpack(packed)} for number, digest, packed in rows.iterator(10)
    )
