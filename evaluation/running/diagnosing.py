"""The job that asks each failed question again with its source, and gathers the evidence for ARISE."""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import QuerySet

from civi.errors import Refused
from civi.jobs.control import start_job
from civi.models import Job, Member, Task
from civi.packing import unpack
from civi.text import counted
from evaluation import arise
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Diagnosis, Run
from evaluation.running.agents import agent_for
from evaluation.running.answering import Answered, AnswerQuestions
from evaluation.running.planning import find_or_create_run
from validation.models import Release


def agentic_runs(release: Release) -> QuerySet[Run]:
    return release.runs.filter(condition=Run.Condition.AGENTIC, parent=None).order_by("pk")


def diagnosable_failures(run: Run) -> QuerySet[Answer]:
    """A model is not blamed for a page that is missing, or that no longer holds the answer."""
    failures = run.answers.filter(correct=False, diagnosis=None, question__snapshot__isnull=False)
    return failures.exclude(question__quotes_found=False)


@transaction.atomic
def start_diagnosis(
    *,
    runs: Sequence[Run],
    by: Member | None,
    concurrency: int = 16,
    max_cost: float | None = None,
    foreground: bool = False,
) -> Job:
    if not runs:
        raise Refused("There is no agentic run to diagnose. Evaluate a model with search first.")
    return start_job(
        study=runs[0].release.study,
        kind=DiagnoseFailures.kind,
        label=f"Diagnose the failures of {runs[0].model if len(runs) == 1 else counted(len(runs), 'run')}",
        options={"runs": sorted(run.pk for run in runs)},
        work=_injections(runs, by),
        by=by,
        concurrency=concurrency,
        max_cost=max_cost,
        foreground=foreground,
    )


def _injections(runs: Sequence[Run], by: Member | None) -> Iterator[tuple[int, int]]:
    for run in runs:
        if questions := list(diagnosable_failures(run).order_by("question").values_list("question", flat=True)):
            agent_for(run.model)  # Refuses now if its provider has no key.
            injection = find_or_create_run(
                release=run.release,
                model=run.model,
                condition=Run.Condition.INJECTION,
                settings=Settings(**run.settings),
                parent=run,
                by=by,
            )
            Run.objects.filter(pk=injection.pk).update(extractor=run.extractor)
            yield from ((injection.pk, question) for question in questions)


class DiagnoseFailures(AnswerQuestions):
    kind = "diagnose"

    def save(self, finished: list[tuple[Task, Answered]]) -> None:
        super().save(finished)
        injected = {(self._asker(task.part).run.parent_id, task.item): answer for task, (answer, _) in finished}
        failures = (
            Answer.objects.filter(run__in={run for run, _ in injected}, question__in={item for _, item in injected})
            .select_related("trace", "question__page", "question__snapshot")
            .defer("question__snapshot__text", "question__snapshot__structure")
        )
        Diagnosis.objects.bulk_create(
            _diagnosis(failure, injected[failure.run_id, failure.question_id])
            for failure in failures
            if (failure.run_id, failure.question_id) in injected
        )


def _diagnosis(failure: Answer, injected: Answer) -> Diagnosis:
    question, trace = failure.question, unpack(failure.trace.packed)
    assert question.snapshot is not None
    gold = [question.page.url, question.snapshot.final_url]
    excerpts = [result["excerpt"] for search in trace.get("searches", []) for result in search["results"]]
    return Diagnosis(
        answer=failure,
        injected=injected,
        gold_retrieved=arise.includes_page(trace["retrieved"], gold),
        gold_cited=arise.includes_page(failure.cited, gold),
        evidence_shown=arise.evidence_shown(question.quotes, excerpts) if "searches" in trace else None,
    )
