"""Evaluation's tables."""

from evaluation.models.answers import Answer, Diagnosis, Grade, Trace
from evaluation.models.calls import RefusedQuery
from evaluation.models.judgements import AuditGrade, JudgeAudit, Judgement
from evaluation.models.readings import Extraction, ReadingAudit, ReadingCheck
from evaluation.models.runs import Run, SearchCorpus, SharedSearch, Subset

__all__ = [
    "Answer",
    "AuditGrade",
    "Diagnosis",
    "Extraction",
    "Grade",
    "JudgeAudit",
    "Judgement",
    "ReadingAudit",
    "ReadingCheck",
    "RefusedQuery",
    "Run",
    "SearchCorpus",
    "SharedSearch",
    "Subset",
    "Trace",
]
