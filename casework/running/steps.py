"""Storing and loading an attempt's steps."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils import timezone

from casework.grading.submitting import freeze_submission
from casework.models import CaseAttempt, FileVersion, Step, Submission
from casework.receipts import step_digest
from casework.running.environment import Json
from civi.packing import pack, unpack


def steps_of(attempt: CaseAttempt) -> list[Json]:
    return [unpack(packed) for packed in attempt.steps.order_by("number").values_list("packed", flat=True)]


@dataclass(frozen=True)
class Link:
    """A step that is ready to be stored. Making one needs no database."""

    row: Step
    blobs: set[str]

    @classmethod
    def after(cls, attempt: CaseAttempt, previous: Step | None, step: Json) -> "Link":
        number = previous.number + 1 if previous else 0
        digest = step_digest(previous.digest if previous else attempt.case.fingerprint, number, step)
        blobs = {entry["sha256"] for entry in step.get("files", {}).values() if entry and entry["sha256"]}
        return cls(Step(attempt=attempt, number=number, packed=pack(step), digest=digest), blobs)

    def save(self) -> None:
        self.row.pk = None  # A transaction that was rolled back is made again.
        self.row.save(force_insert=True)
        versions = [FileVersion(attempt=self.row.attempt, blob_id=sha256) for sha256 in sorted(self.blobs)]
        FileVersion.objects.bulk_create(versions, 500, ignore_conflicts=True)


def totals_of(steps: list[Json]) -> Json:
    """The fields of a `CaseAttempt`. A total is None if any of its parts is unknown."""
    usage = [step["usage"] for step in steps if step["type"] == "model"]
    costs = [part["cost"] for part in (*usage, *(fault for step in steps for fault in step.get("faults", ())))]
    return {
        "tool_calls": sum(step["type"] == "tool" for step in steps),
        "prompt_tokens": _total(part["prompt_tokens"] for part in usage),
        "completion_tokens": _total(part["completion_tokens"] for part in usage),
        "cost": _total(costs),
        "seconds": sum(step.get("seconds", 0) for step in steps),
    }


def _total(parts: Iterable[float | None]) -> float | None:
    amounts = list(parts)
    return None if None in amounts else sum(filter(None, amounts))


@dataclass(frozen=True)
class Ended:
    """An attempt whose last step is made, and not yet stored."""

    link: Link
    step: Json
    totals: Json

    def save(self) -> Submission:
        attempt, step = self.link.row.attempt, self.step
        self.link.save()
        CaseAttempt.objects.filter(pk=attempt.pk).update(finished_at=timezone.now(), **self.totals)
        answer = json.loads(step["answer"] or "null")
        return freeze_submission(
            case=attempt.case, attempt=attempt, ending=step["ending"], answer=answer, files=step["handed_in"]
        )
