"""The tasks that give stored replies to another judge. A task's part is the run, and its item the answer."""

from collections.abc import Callable
from functools import partial

from civi.jobs.attempt import Attempt
from civi.models import Task
from evaluation.agent.record import total
from evaluation.judging.keys import as_judged
from evaluation.models import Answer, Judgement, Run
from evaluation.running.rescoring import mark_rescored
from evaluation.running.steps import RunHandler


class GradeReplies(RunHandler[Judgement | None]):
    kind = "judge"

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Judgement | None]]:
        runs, answers = Run.objects.in_bulk({task.part for task in tasks}), [task.item for task in tasks]
        rows = Answer.objects.filter(pk__in=answers).values_list("pk", "question", "trace__reply", "reported_model")
        replies = {pk: (question, reply, reported) for pk, question, reply, reported in rows}
        graded = set(Judgement.objects.filter(answer__in=answers).values_list("answer", "model"))
        # The run's judge may have been changed since the task was queued.
        judges = {pk: self.judge(run.next_judge or run.judge, run.release_id) for pk, run in runs.items()}

        def grade(task: Task, attempt: Attempt) -> Judgement | None:
            judge, (question, reply, reported) = judges[task.part], replies[task.item]
            if (task.item, judge.agent.name) in graded:
                return None
            shown = as_judged(reply, judge.keys[question], model=runs[task.part].model, reported_model=reported)
            return Judgement(answer_id=task.item, **judge.grade(question, shown, attempt))

        return [partial(grade, task) for task in tasks]

    def save(self, finished: list[tuple[Task, Judgement | None]]) -> None:
        judgements = {task.item: judgement for task, judgement in finished if judgement}
        mark_rescored({task.part for task, _ in finished})
        answers = list(Answer.objects.filter(pk__in=judgements).only("cost"))
        for answer in answers:
            judgements[answer.pk].pk = None  # A batch that was rolled back is saved again.
            answer.cost = total([answer.cost, judgements[answer.pk].cost])
        Judgement.objects.bulk_create(judgements.values())
        Answer.objects.bulk_update(answers, ["cost"])
