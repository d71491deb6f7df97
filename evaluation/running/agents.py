"""The client for a model's name: a provider's model, or a built-in agent."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from civi.clients import catalogue
from civi.clients.configured import chat_for
from civi.clients.llm import DEADLINE, Chat, ChatClient, Completion, check_model
from civi.errors import Cause, HaltingFault, Refused
from evaluation.agent.builtin import BUILTIN_AGENTS


@dataclass
class Agent:
    name: str
    chat: Chat
    model: str
    """The name that its provider knows it by."""

    @cached_property
    def takes_temperature(self) -> bool:
        """Decided when calling and not stored with the run, which a list that failed to load would split in two."""
        return self.name in BUILTIN_AGENTS or catalogue.takes(self.name, "temperature")

    def complete(self, request: dict[str, Any]) -> Completion:
        left_out = {} if self.takes_temperature or request.get("temperature") is None else {"temperature": None}
        if "model" in request:  # Only the request says whether the provider may search: a diagnosis must not.
            request = request | {"model": re.sub(r":online\b", "", request["model"], flags=re.I)}
        try:
            completion = self.chat.complete(request | left_out)
        except HaltingFault as fault:
            if fault.cause in (Cause.MODEL_UNAVAILABLE, Cause.UNSUPPORTED_SETTING):
                fault.subject = self.name
            raise
        return replace(completion, adapted=completion.adapted | left_out) if left_out else completion

    def close(self) -> None:
        if isinstance(self.chat, ChatClient):
            self.chat.close()


def agent_for(model: str, *, deadline: float = DEADLINE) -> Agent:
    if model in BUILTIN_AGENTS:
        return Agent(model, BUILTIN_AGENTS[model], model)
    if model.startswith("builtin/"):
        raise Refused(f"There is no agent {model}. The built-in agents are {', '.join(BUILTIN_AGENTS)}.")
    try:
        return Agent(model, *chat_for(model, deadline=deadline))
    except HaltingFault as fault:
        raise Refused(str(fault)) from None


def check_agent(model: str, *, native: bool = False) -> None:
    """Refuse now, with no call made, if the name cannot be used or its provider has no key."""
    if not native:
        check_model(model)
    agent_for(model).close()


def check_judge(model: str) -> None:
    if model in BUILTIN_AGENTS:
        raise Refused("A built-in agent cannot be the judge. Name a language model.")
    check_agent(model)


def check_extractor(model: str) -> None:
    if model in BUILTIN_AGENTS:
        raise Refused("A built-in agent cannot be the extractor. Name a language model, or let the rules read.")
    check_agent(model)
