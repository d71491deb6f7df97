"""Checking a bundle's grades: against their own checks always, and by grading again where it has the keys."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from casework.checks import Runtime, assess, checks_hash
from casework.files._chain import same
from casework.kinds import KINDS
from casework.packet_format.packet import File, Files
from casework.receipts import digest_of
from casework.results.figures import STATUSES
from casework.sandboxing import sandbox_backend
from civi.bundles.archive import BLOBS, Archive
from civi.errors import Refused

_Json = dict[str, Any]
_MOST_VERSIONS = 100


class NotRecomputed(Exception):
    """A grade, or a part of it, cannot be worked out again here. That is no fault of the bundle."""


def contradictions(grade: _Json, submission: _Json | None) -> Iterator[str]:
    status, required = grade["status"], {passed for _, needed, passed in grade["outcomes"] if needed}
    implied = "failed" if False in required else "awaiting_review" if None in required else "passed"
    if not submission:
        yield "it has a grade but no submission"
    elif (submission["ending"] != "submitted") != (status == "incomplete"):
        yield f"its status is {status}, but its ending is {submission['ending']}"
    elif status not in STATUSES or (status not in ("unscored", "incomplete") and status != implied):
        yield f"its status is {status}, but its checks make it {implied}"
    elif status == "passed" and not (grade["key"] and grade["outcomes"]):
        yield "it passed without any check"


def differences(archive: Archive, case: _Json, submission: _Json, grade: _Json, key: _Json) -> Iterator[str]:
    """The differences that come from grading it again.

    Reviewers' verdicts are taken as given. May end by raising `NotRecomputed`.
    """
    kind = KINDS[case["kind"]]
    if grade["checks_hash"] != checks_hash(key["digest"], kind.checker_class):
        for version in range(1, _MOST_VERSIONS):
            if grade["checks_hash"] == digest_of([key["digest"], version]):
                raise NotRecomputed(f"Version {version} of the checker gave it, which this CIVI does not have.")
        yield "its grade names other checks than its key’s"
        return
    try:
        checker = kind.make_checker(json.loads(case["schema_json"]), _files(archive, key["files"]))
    except Refused as refusal:
        raise NotRecomputed(f"Its key cannot be used: {refusal}") from None
    stated = {name: passed for name, _, passed in grade["outcomes"]}
    again = assess(
        checker,
        json.loads(submission["answer"] or "null"),
        _files(archive, submission["files"]),
        handed_in=submission["ending"] == "submitted",
        manual={name: passed for name, passed in stated.items() if passed is not None},
        runtime=Runtime(backend=sandbox_backend),
    )
    if grade["overruled"]:
        again = again.with_rulings({name: stated[name] for name in grade["overruled"]})
    if grade["status"] == "unscored" != again.status:
        raise NotRecomputed(f"Its checker gave no verdict at the time. Here it is {again.status}.")
    broken = {result.id for result in again.results if result.broke}
    if again.results and [one[:2] for one in again.outcomes] != [one[:2] for one in grade["outcomes"]]:
        yield "its grade lists other checks than its key has"
    for result in again.results:
        if result.id not in broken and result.passed != stated.get(result.id):
            yield f"the check “{result.id}” {_did(result.passed)} here, and {_did(stated.get(result.id))} in its grade"
    if again.status == "unscored":
        raise NotRecomputed(" ".join(again.problem.split()))
    if again.status != grade["status"] or not same(again.score, grade["score"]):
        yield f"it is {again.status} at {again.score} here, and {grade['status']} at {grade['score']} in its grade"


def _did(passed: bool | None) -> str:
    return {True: "passes", False: "fails", None: "is open"}[passed]


def _files(archive: Archive, hashes: Mapping[str, str]) -> Files:
    """Each is read when it is asked for."""
    return Files({path: File(sha256, 0, partial(archive.content, BLOBS + sha256)) for path, sha256 in hashes.items()})
