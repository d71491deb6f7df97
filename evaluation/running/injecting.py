"""The tasks that ask a failed question again with its source, and gather the evidence for ARISE."""

from django.db.models import Q

from civi.models import Task
from civi.packing import unpack
from evaluation import arise
from evaluation.models import Answer, Diagnosis
from evaluation.running.answer_tasks import AnswerQuestions
from evaluation.running.model_calls import Answered
from validation.models import Question


class InjectSources(AnswerQuestions):
    kind = "diagnose"

    def sources(self, tasks: list[Task]) -> dict[int, str]:
        return dict(Question.objects.filter(pk__in={task.item for task in tasks}).values_list("pk", "snapshot__text"))

    def save(self, finished: list[tuple[Task, Answered]]) -> None:
        super().save(finished)
        injected = {(self.asker(task.part).run.parent_id, task.item): result.answer for task, result in finished}
        failures = (
            Answer.objects.filter(Q(*(Q(run=run, question=item) for run, item in injected), _connector=Q.OR))
            .select_related("trace", "question__page", "question__snapshot")
            .defer("question__snapshot__text", "question__snapshot__structure")
        )
        Diagnosis.objects.bulk_create(
            _diagnosis(failure, injected[failure.run_id, failure.question_id]) for failure in failures
        )


def _diagnosis(failure: Answer, injected: Answer) -> Diagnosis:
    question, trace = failure.question, unpack(failure.trace.packed)
    assert question.snapshot is not None
    gold = list(filter(None, [question.page.url, question.snapshot.final_url]))
    excerpts = arise.shown_excerpts(trace)
    return Diagnosis(
        answer=failure,
        injected=injected,
        gold_retrieved=arise.retrieved_page(
            gold, searched=failure.searched, retrieved=trace["retrieved"], cited=failure.cited
        ),
        gold_cited=arise.includes_page(failure.cited, gold),
        evidence_shown=None if excerpts is None else arise.evidence_shown(question.quotes, excerpts),
    )
