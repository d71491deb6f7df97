"""The tasks that give stored replies to an extractor. A task's part is the run, and its item the answer."""

from collections.abc import Callable
from functools import partial

from civi.jobs.attempt import Attempt
from civi.models import Task
from evaluation.agent.record import total
from evaluation.models import Answer, Extraction, Run
from evaluation.running.model_calls import extract
from evaluation.running.rescoring import mark_rescored
from evaluation.running.steps import RunHandler


class ExtractLetters(RunHandler[Extraction | None]):
    kind = "extract"

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Extraction | None]]:
        runs, answers = Run.objects.in_bulk({task.part for task in tasks}), [task.item for task in tasks]
        rows = Answer.objects.filter(pk__in=answers).values_list("pk", "trace__reply", "question__options")
        replies = {pk: (reply, tuple(options)) for pk, reply, options in rows}
        already_read = set(Extraction.objects.filter(answer__in=answers).values_list("answer", "model"))
        # The run's reader may have been changed since the task was queued.
        wanted = {task.item: runs[task.part].wanted_extractor for task in tasks}
        agents = {pk: self.agent(model) for pk, model in wanted.items() if model and (pk, model) not in already_read}

        def read(pk: int, attempt: Attempt) -> Extraction | None:
            return Extraction(answer_id=pk, **extract(agents[pk], *replies[pk], attempt)) if pk in agents else None

        return [partial(read, pk) for pk in answers]

    def save(self, finished: list[tuple[Task, Extraction | None]]) -> None:
        extractions = {task.item: extraction for task, extraction in finished if extraction}
        mark_rescored({task.part for task, _ in finished})
        answers = list(Answer.objects.filter(pk__in=extractions).only("cost"))
        for answer in answers:
            extractions[answer.pk].pk = None  # A batch that was rolled back is saved again.
            answer.cost = total([answer.cost, extractions[answer.pk].cost])
        Extraction.objects.bulk_create(extractions.values())
        Answer.objects.bulk_update(answers, ["cost"])
