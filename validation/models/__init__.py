"""Validation's tables."""

from validation.models.questions import Generation, Question
from validation.models.releases import Release, ReleasedQuestion
from validation.models.verdicts import CRITERIA, Verdict

__all__ = ["CRITERIA", "Generation", "Question", "Release", "ReleasedQuestion", "Verdict"]
