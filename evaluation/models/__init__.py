"""Evaluation's tables."""

from evaluation.models.answers import Answer, Diagnosis, Grade, Trace
from evaluation.models.calls import RefusedQuery
from evaluation.models.judgements import AuditGrade, JudgeAudit, Judgement, UngradedReply
from evaluation.models.readings import Extraction, ReadingAudit, ReadingCheck
from evaluation.models.runs import Run, SearchCorpus, SharedSearch, Subset
from evaluation.models.watching import DropCheck, Watch

__all__ = [
    "Answer",
    "AuditGrade",
    "Diagnosis",
    "DropCheck",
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
    "UngradedReply",
    "Watch",
]
