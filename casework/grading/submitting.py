"""Freezing what a model, an import or a person handed in."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import transaction

from casework.models import Case, CaseAttempt, Submission, SubmissionFile


@transaction.atomic
def freeze_submission(
    *,
    case: Case,
    answer: Any = None,
    files: Mapping[str, str] | None = None,
    attempt: CaseAttempt | None = None,
    ending: str = Submission.Ending.SUBMITTED,
) -> Submission:
    """`files` has the hash of a stored blob for each path within the outbox. Any other ending has no answer."""
    files = files or {}
    submission = Submission.objects.create(
        case=case,
        attempt=attempt,
        ending=ending,
        answer_json=json.dumps(answer) if ending == Submission.Ending.SUBMITTED else "",
        file_count=len(files),
    )
    rows = [SubmissionFile(submission=submission, path=path, blob_id=blob) for path, blob in sorted(files.items())]
    SubmissionFile.objects.bulk_create(rows, 500)
    return submission
