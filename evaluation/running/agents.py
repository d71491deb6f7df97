"""Who answers under a model's name."""

from civi.clients.configured import chat_for
from civi.clients.llm import Chat, check_model
from civi.errors import Refused
from evaluation.agent.builtin import BUILTIN_AGENTS


def agent_for(model: str) -> tuple[Chat, str]:
    """A built-in agent or a provider's client, and the name to send it."""
    if model in BUILTIN_AGENTS:
        return BUILTIN_AGENTS[model], model
    if model.startswith("builtin/"):
        raise Refused(f"There is no agent {model}. The built-in agents are {', '.join(BUILTIN_AGENTS)}.")
    check_model(model)
    return chat_for(model)
