"""Validation's tables."""

from validation.models.assignments import Assignment, Roster, Share
from validation.models.calibration import CalibrationQuestion, CalibrationVerdict
from validation.models.drift import Drift, RecheckSchedule
from validation.models.former_places import FormerPlace
from validation.models.planted import PlantedFault, PlantedVerdict
from validation.models.question_forms import Form
from validation.models.questions import Generation, Prompt, Question
from validation.models.releases import Release, ReleasedQuestion
from validation.models.verdicts import CRITERIA, Verdict

__all__ = [
    "CRITERIA",
    "Assignment",
    "CalibrationQuestion",
    "CalibrationVerdict",
    "Drift",
    "Form",
    "FormerPlace",
    "Generation",
    "PlantedFault",
    "PlantedVerdict",
    "Prompt",
    "Question",
    "RecheckSchedule",
    "Release",
    "ReleasedQuestion",
    "Roster",
    "Share",
    "Verdict",
]
