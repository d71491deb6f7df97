"""Telling a team's own systems from a provider's models, so that no provider is asked for a name it never had."""

from django.conf import settings

from civi.clients import catalogue, systems
from civi.clients.configured import split_model
from civi.clients.systems import Spec
from civi.errors import HaltingFault, Refused
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.models import Judgement, Run
from evaluation.paper import PAPER_MODELS


def named_system(name: str) -> Spec | None:
    """The system that the settings give this name, if any."""
    return systems.read_spec(settings.AGENTS[_setting_key(name)]) if is_named(name) else None


def is_named(name: str) -> bool:
    return _setting_key(name) in settings.AGENTS


def _setting_key(name: str) -> str:
    return name.lower().replace("_", "-")


def system_for(text: str) -> Spec:
    """A system's spec from the command line: a name in the settings, a function, an address or a mapping file."""
    return named_system(text) or systems.read_spec(text)


def check_system(name: str, spec: Spec) -> None:
    """Refuse now, with no call made, if it cannot be imported or lacks a secret."""
    try:
        systems.connect(name, spec).close()
    except HaltingFault as fault:
        raise Refused(str(fault)) from None


def provider_knows(model: str) -> bool:
    """Whether it is listed, or has answered or judged here before. Without a list, `name@provider` has to do."""
    if model in (*BUILTIN_AGENTS, *PAPER_MODELS):
        return True
    if Run.objects.filter(model=model, imported=False, agent__isnull=True, answers__isnull=False).exists():
        return True
    if Judgement.objects.filter(model=model).exclude(output="").exists():
        return True
    provider, name = split_model(model)
    if listed := catalogue.catalogue_of(provider).models:
        # Ollama and Gemini list a model under a longer name than they ask for.
        return catalogue.model_info(model) is not None or f"{name}:latest" in listed or f"models/{name}" in listed
    return provider != "default"


def check_not_a_system(model: str) -> None:
    if Run.objects.filter(model=model, agent__isnull=False).exists() and not provider_knows(model):
        raise Refused(
            f"{model} is a team’s own system, not a provider’s model. Say how to call it: with --agent on the command "
            "line, or in a setting CIVI_AGENT_NAME."
        )
