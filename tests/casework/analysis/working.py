"""Working analysis tasks in tests: without a database, and as a scripted model."""

import json

from casework.analysis import agents
from casework.analysis.results.failures import failure_kind
from casework.analysis.tools.environment import AnalysisEnvironment
from casework.checks import assess
from casework.kinds import KINDS
from casework.running.agents import BUILTIN_AGENTS
from casework.running.environment import Assignment
from casework.running.episode import Episode
from casework.running.settings import RunSettings
from casework.sandbox import Entry
from civi.clients.spending import CallbackAccount
from tests.standins.services import searches, tool_call, with_usage


def steps_for(task, agent, memory="none"):
    packet, steps = task.packet, []
    files = {path: Entry("file", sha256, 0) for path, sha256 in packet.files.hashes.items()}
    paths = {entry.sha256: path for path, entry in files.items()}
    assignment = Assignment(
        "", "", packet.details, packet.schema, files, lambda sha256: [packet.files[paths[sha256]]], None
    )
    episode = Episode(
        chat=BUILTIN_AGENTS[agent],
        parameters={},
        account=CallbackAccount(),
        settings=RunSettings(),
        steps=[],
        store=steps.append,
        open_environment=lambda left: AnalysisEnvironment(assignment, steps=[], memory=memory, seconds_left=left),
    )
    end = episode.work()
    return [*steps, end]


def work_offline(task, agent):
    """The assessment, the traced figures, and the kind of failure if it failed."""
    end = steps_for(task, agent)[-1]
    checker = KINDS["analysis"].make_checker(task.packet.schema, task.packet.private)
    assessment = assess(checker, json.loads(end["answer"] or "null"), handed_in=bool(end["answer"]))
    figures, failed = end["notes"]["figures"], assessment.status != "passed"
    return assessment, figures, failed and failure_kind(assessment.results, task.contract.constraints, figures)


def analyst_model(request, rules=agents.careful):
    """A stand-in's `respond`, which counts four characters as a token."""
    name, arguments = rules(request.body)
    call = tool_call(name=name, arguments=json.dumps(arguments), id=f"call{len(request.tool_replies):05}")
    return with_usage(searches(call), prompt_tokens=len(json.dumps(request.body)) // 4)
