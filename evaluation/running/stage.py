"""What this stage adds to the foundation."""

from civi.jobs import handlers
from evaluation.running.answering import AnswerQuestions
from evaluation.running.diagnosing import DiagnoseFailures


def register() -> None:
    handlers.register(AnswerQuestions, DiagnoseFailures)
