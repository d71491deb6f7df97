"""Validation's tables."""

from validation.models.assignments import Assignment, Roster, Share
from validation.models.drift import Drift, RecheckSchedule
from validation.models.former_places import FormerPlace
from validation.models.question_forms import Form
from validation.models.questions import Generation, Prompt, Question
from validation.models.releases import Release, ReleasedQuestion
from validation.models.verdicts import CRITERIA, Verdict

__all__ = [
    "CRITERIA",
    "Assignment",
    "Drift",
    "Form",
    "FormerPlace",
    "Generation",
    "Prompt",
    "Question",
    "RecheckSchedule",
    "Release",
    "ReleasedQuestion",
    "Roster",
    "Share",
    "Verdict",
]
