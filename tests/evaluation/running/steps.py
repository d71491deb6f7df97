"""What a researcher does, by command and through the product's own actions."""

import pytest
from django.core.management import CommandError

from civi.jobs.drain import Drain
from evaluation.models import Run
from evaluation.running.planning import Plan, start_evaluation
from tests.evaluation.running.scenes import MODEL

CLOSED_BOOK = ["evaluate", "--model", MODEL, "--condition", "closed-book"]
AGENTIC = ["evaluate", "--model", MODEL]


def evaluate(release, models=(MODEL,), conditions=("closed-book",), *, concurrency=4, max_cost=None, **choices):
    plan = Plan(release, list(models), list(conditions), **choices)
    job, runs = start_evaluation(plan=plan, by=None, concurrency=concurrency, max_cost=max_cost, foreground=True)
    return finish(job), [Run.objects.get(pk=run.pk) for run in runs]


def finish(job):
    Drain(job=job).run()
    job.refresh_from_db()
    return job


def failure(civi, *arguments):
    with pytest.raises(CommandError) as raised:
        civi(*arguments)
    return str(raised.value)


def scores(run):
    return list(run.answers.order_by("question").values_list("correct", flat=True))
