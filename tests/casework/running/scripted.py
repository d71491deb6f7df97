"""Scripted models for cases. They are stateless, so they resume as a real one does."""

import json

from casework.models import CaseAttempt
from tests.standins.services import reply, searches, tool_call


def calls(name, **arguments):
    return searches(tool_call(name=name, arguments=json.dumps(arguments)))


def bash(command, **arguments):
    return calls("bash", command=command, **arguments)


def finalize(**answer):
    return calls("finalize_case", **answer)


def in_turn(*replies):
    """A `respond` that gives the nth of these to a conversation with n replies so far. One may be a function."""

    def respond(request):
        turn = sum(message["role"] == "assistant" for message in request.body["messages"])
        chosen = replies[turn] if turn < len(replies) else reply("Done.")
        return chosen(request) if callable(chosen) else chosen

    return respond


def the_attempt():
    return CaseAttempt.objects.get()
