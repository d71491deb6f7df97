"""Analysis tasks worked through the harness, by built-in agents and by scripted models."""

import json
from collections import defaultdict

import pytest
from django.core.management import CommandError

from casework.analysis.tasks.contracts import CAPABILITIES, OPERATIONS
from casework.analysis.tasks.making import make_tasks
from casework.models import CaseAttempt
from casework.running.steps import steps_of
from tests.casework.analysis.drawn_bundles import drawn_bundle
from tests.casework.analysis.working import analyst_model, steps_for, work_offline
from tests.casework.factories import make_packet, release_cases
from tests.standins.services import error


@pytest.fixture(scope="module")
def tasks():
    return make_tasks([drawn_bundle()], count=44)


def test_the_tools_alone_solve_every_capability_and_every_figure_is_traced(tasks):
    assert {task.contract.capability for task in tasks} == set(CAPABILITIES)
    assert {task.contract.operation for task in tasks} == set(OPERATIONS)
    for task in tasks:
        assessment, figures, _ = work_offline(task, "builtin/careful-analyst")
        assert assessment.status == "passed", (task.question, assessment)
        assert figures and all(figure["support"] for figure in figures), (task.question, figures)


def test_a_model_is_offered_only_schemas_that_every_provider_takes(tasks):
    def parts(schema):
        yield schema
        for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            yield from parts(part)

    keywords = "type title description enum properties required items minItems maxItems maxLength minimum maximum"
    tools = steps_for(tasks[0], "builtin/always-direct")[0]["setup"]["tools"]
    assert len(tools) == 7
    for part in (part for tool in tools for part in parts(tool["function"]["parameters"])):
        assert isinstance(part["type"], str) and set(part) <= set(keywords.split()), part
        assert bool(part.get("properties")) == (part["type"] == "object"), part
        assert ("items" in part) == (part["type"] == "array"), part


def test_the_floors_pass_nothing(tasks):
    for floor in ("builtin/always-refuse", "builtin/always-direct"):
        assert {work_offline(task, floor)[0].score for task in tasks} == {0.1, 0.2}


def test_each_of_the_hasty_analysts_mistakes_is_sorted_as_what_it_is(tasks):
    kinds = defaultdict(set)
    for task in tasks:
        if kind := work_offline(task, "builtin/hasty-analyst")[2]:
            kinds[kind].add("qualified" if task.contract.outcome == "qualified" else task.contract.operation)
    assert kinds == {
        "wrong_scope": {"count", "missing_family"},
        "wrong_calculation": {"compare_closure"},
        "unsupported_figure": {"trend"},
        "overclaim": {"qualified"},
    }


def test_the_memory_is_the_only_difference_and_an_outage_changes_nothing(civi, study, llm, tasks, settings):
    settings.SANDBOX = "none-is-needed"
    release_cases(study, [next(task for task in tasks if task.contract.operation == "trend").packet])

    def sent(*options, respond=analyst_model):
        llm.requests.clear()
        llm.respond = respond
        assert "1 passed" in civi("cases", "run", "--kind", "analysis", "--model", "vendor/model", *options)
        return [request.body for request in llm.requests if request.method == "POST"]

    without, with_memory = sent(), sent("--memory", "tsm")
    steps = steps_of(CaseAttempt.objects.get(run__memory="tsm"))
    views = ["", *(step["notes"].get("memory", "") for step in steps if step["type"] == "tool")]
    assert "Not yet covered, period" in views[3] and "Not yet covered" not in views[4]
    for plain, remembering, view in zip(without, with_memory, views, strict=False):
        *earlier, last = plain["messages"]
        assert remembering == plain | {
            "messages": [*earlier, last | {"content": f"{last['content']}\n\n{view}".strip()}]
        }
    assert len(without) == len(with_memory) == 6

    llm.respond = lambda request: error(401) if len(request.tool_replies) == 4 else analyst_model(request)
    with pytest.raises(CommandError, match="1 attempt unscored"):
        civi("cases", "run", "--model", "vendor/model", "--memory", "tsm", "--repeat", "2")
    assert sent("--memory", "tsm", "--repeat", "2") == with_memory[4:]
    again = steps_of(CaseAttempt.objects.get(run__repeat=2))
    assert [step.get("notes") for step in again] == [step.get("notes") for step in steps]


def test_files_that_are_no_bundle_leave_the_attempt_unscored_with_the_cause(civi, study, tasks):
    packet = tasks[0].packet
    release_cases(study, [make_packet(kind="analysis", checks=None, schema=packet.schema, details=packet.details)])
    with pytest.raises(CommandError, match="not a city bundle"):
        civi("cases", "run", "--model", "builtin/always-refuse")
    assert json.loads(civi("cases", "report", "--format", "json"))["runs"][0]["unscored"] == 1
