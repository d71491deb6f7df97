"""Evaluation's tables."""

from evaluation.models.answers import Answer, Diagnosis, Trace
from evaluation.models.runs import Run, SearchCorpus, SharedSearch, Subset

__all__ = ["Answer", "Diagnosis", "Run", "SearchCorpus", "SharedSearch", "Subset", "Trace"]
