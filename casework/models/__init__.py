"""Casework's tables."""

from casework.models.baselines import CaseBaseline, CaseBriefing, CaseParticipant, ParticipantDraft
from casework.models.cases import Case, CaseFile, Disclosure, Key, KeyFile, Scope
from casework.models.desk import Draft, DraftFile
from casework.models.releases import CaseRelease, ReleasedCase
from casework.models.runs import CaseAttempt, CaseRun, FileVersion, Step
from casework.models.submissions import Grade, Submission, SubmissionFile

__all__ = [
    "Case",
    "CaseAttempt",
    "CaseBaseline",
    "CaseBriefing",
    "CaseFile",
    "CaseParticipant",
    "CaseRelease",
    "CaseRun",
    "Disclosure",
    "Draft",
    "DraftFile",
    "FileVersion",
    "Grade",
    "Key",
    "KeyFile",
    "ParticipantDraft",
    "ReleasedCase",
    "Scope",
    "Step",
    "Submission",
    "SubmissionFile",
]
