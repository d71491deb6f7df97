"""Casework's tables."""

from casework.models.cases import Case, CaseFile, Disclosure, Key, KeyFile, Scope
from casework.models.releases import CaseRelease, ReleasedCase
from casework.models.runs import CaseAttempt, CaseRun, FileVersion, Step
from casework.models.submissions import Grade, Submission, SubmissionFile

__all__ = [
    "Case",
    "CaseAttempt",
    "CaseFile",
    "CaseRelease",
    "CaseRun",
    "Disclosure",
    "FileVersion",
    "Grade",
    "Key",
    "KeyFile",
    "ReleasedCase",
    "Scope",
    "Step",
    "Submission",
    "SubmissionFile",
]
