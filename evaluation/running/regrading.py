"""The tasks that give stored replies to a judge. A task's part is the run."""

from collections.abc import Callable
from functools import partial

from civi.errors import TransientFault
from civi.jobs.attempt import Attempt
from civi.models import Task
from civi.packing import unpack
from evaluation.agent.record import total
from evaluation.arise import page_digests
from evaluation.judging.keys import as_judged
from evaluation.models import Answer, Grade, Judgement, Run, Trace, UngradedReply
from evaluation.running.rescoring import mark_rescored
from evaluation.running.steps import RunHandler


class GradeReplies(RunHandler[Judgement | None]):
    """The job that has another judge grade replies. A task's item is the answer."""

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


class GradeImportedReplies(RunHandler[Judgement | None]):
    """The job that grades replies which came without a grade. A task's item is the `UngradedReply`."""

    kind = "grade-reply"

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Judgement | None]]:
        replies = UngradedReply.objects.select_related("run").in_bulk([task.item for task in tasks])
        judges = {pk: self.judge(waiting.run.judge, waiting.run.release_id) for pk, waiting in replies.items()}

        def grade(task: Task, attempt: Attempt) -> Judgement | None:
            if not (waiting := replies.get(task.item)):
                return None
            judge, question = judges[task.item], waiting.question_id
            shown = as_judged(waiting.reply, judge.keys[question], model=waiting.run.model, reported_model=None)
            return Judgement(**judge.grade(question, shown, attempt))

        return [partial(grade, task) for task in tasks]

    def save(self, finished: list[tuple[Task, Judgement | None]]) -> None:
        judgements = {task.item: judgement for task, judgement in finished if judgement}
        for waiting in UngradedReply.objects.filter(pk__in=judgements).select_related("run"):
            judgement, retrieved = judgements[waiting.pk], unpack(waiting.packed)["retrieved"]
            if judgement.model != waiting.run.judge:
                raise TransientFault("The run’s judge was changed. The reply will be graded by the new one.")
            answer = Answer.objects.create(
                run=waiting.run,
                question_id=waiting.question_id,
                grade=judgement.grade,
                correct=judgement.grade == Grade.RIGHT,
                retrieved_pages=None if retrieved is None else page_digests(retrieved),
                **waiting.fields | {"cost": total([waiting.fields["cost"], judgement.cost])},
            )
            Trace.objects.create(answer=answer, reply=waiting.reply, packed=waiting.packed)
            judgement.pk, judgement.answer = None, answer  # A batch that was rolled back is saved again.
            judgement.save(force_insert=True)
            waiting.delete()
