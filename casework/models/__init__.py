"""Casework's tables."""

from casework.models.authoring import CaseDraft, CaseDraftFile
from casework.models.baselines import CaseBaseline, CaseBriefing, CaseParticipant, ParticipantDraft
from casework.models.cases import Case, CaseFile, Disclosure, Key, KeyFile, Scope
from casework.models.cities import CityBundle, CityDraft, CityDraftFile, CityFile
from casework.models.desk import Draft, DraftFile
from casework.models.releases import CaseRelease, ReleasedCase
from casework.models.reviews import CaseReview, CheckReview, KeyAudit, Referral, Solution
from casework.models.runs import CaseAttempt, CaseRun, FileVersion, Step
from casework.models.submissions import Grade, Submission, SubmissionFile

__all__ = [
    "Case",
    "CaseAttempt",
    "CaseBaseline",
    "CaseBriefing",
    "CaseDraft",
    "CaseDraftFile",
    "CaseFile",
    "CaseParticipant",
    "CaseRelease",
    "CaseReview",
    "CaseRun",
    "CheckReview",
    "CityBundle",
    "CityDraft",
    "CityDraftFile",
    "CityFile",
    "Disclosure",
    "Draft",
    "DraftFile",
    "FileVersion",
    "Grade",
    "Key",
    "KeyAudit",
    "KeyFile",
    "ParticipantDraft",
    "Referral",
    "ReleasedCase",
    "Scope",
    "Solution",
    "Step",
    "Submission",
    "SubmissionFile",
]
