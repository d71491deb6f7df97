"""Evaluation's tables."""

from evaluation.models.answers import Answer, Diagnosis, Trace
from evaluation.models.calls import RefusedQuery
from evaluation.models.readings import Extraction, ReadingAudit, ReadingCheck
from evaluation.models.runs import Run, SearchCorpus, SharedSearch, Subset

__all__ = [
    "Answer",
    "Diagnosis",
    "Extraction",
    "ReadingAudit",
    "ReadingCheck",
    "RefusedQuery",
    "Run",
    "SearchCorpus",
    "SharedSearch",
    "Subset",
    "Trace",
]
