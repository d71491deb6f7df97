"""Ways for the stand-in models to behave, and for a test to look at what they were asked."""

import pytest
from django.core.management import CommandError

from civi.jobs.drain import Drain
from evaluation.models import Run
from evaluation.running.planning import Plan, start_evaluation
from tests.standins.services import reply, searches

MODEL, EXTRACTOR = "vendor/model", "vendor/extractor"
RIGHT, WRONG = "Answer: C, H", "Answer: A"
CLOSED_BOOK = ["evaluate", "--model", MODEL, "--condition", "closed-book"]
AGENTIC = ["evaluate", "--model", MODEL]


def calls(llm, model=MODEL):
    return [request for request in llm.requests if request.body.get("model") == model]


def has_source(request):
    return "Reference material" in request.prompt


def model(text=RIGHT, *, with_source=RIGHT, extractor="C, H", searching=False, **keywords):
    """A `respond`. The extractor's output may be a whole response."""

    def respond(request):
        if "extractor" in request.body["model"]:
            return reply(extractor, cost=0.0001) if isinstance(extractor, str) else extractor
        if searching and request.may_search and not request.tool_replies:
            return searches("permit", **keywords)
        return reply(with_source if has_source(request) else text, **keywords)

    return respond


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
