"""Validation's tables."""

from validation.models.drift import Drift, RecheckSchedule
from validation.models.questions import Generation, Prompt, Question
from validation.models.releases import Release, ReleasedQuestion
from validation.models.verdicts import CRITERIA, Verdict

__all__ = [
    "CRITERIA",
    "Drift",
    "Generation",
    "Prompt",
    "Question",
    "RecheckSchedule",
    "Release",
    "ReleasedQuestion",
    "Verdict",
]
