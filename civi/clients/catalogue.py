"""Providers' lists of models, with prices. A look-up takes a few seconds at most, is cached, and never raises."""

import threading
import time
from contextlib import closing
from dataclasses import dataclass, field

from civi.clients.configured import provider_named, split_model
from civi.clients.llm import ChatClient, ModelInfo, Provider
from civi.errors import Refused, ServiceFault

CHARACTERS_PER_TOKEN = 4
"""Near enough for an estimate."""
DEADLINE = 5.0
KEEP_LIST = 3600.0
KEEP_PROBLEM = 30.0


@dataclass(frozen=True)
class Catalogue:
    models: dict[str, ModelInfo] = field(default_factory=dict)
    problem: str = ""
    """Why the list could not be had."""


_known: dict[Provider, tuple[float, Catalogue]] = {}
_lock = threading.Lock()


def catalogue_of(provider_name: str) -> Catalogue:
    try:
        provider = provider_named(provider_name)
    except Refused as refusal:
        return Catalogue(problem=str(refusal))
    if not _is_fresh(provider):
        with _lock:
            if not _is_fresh(provider):
                found = _fetch(provider)
                _known[provider] = time.monotonic() + (KEEP_PROBLEM if found.problem else KEEP_LIST), found
    return _known[provider][1]


def model_info(model: str) -> ModelInfo | None:
    """The model's catalogue entry, or None where the provider does not list it.

    A routing variant such as `:exacto` has its model's entry.
    """
    provider_name, name = split_model(model)
    listed = catalogue_of(provider_name).models
    return listed.get(name) or listed.get(name.partition(":")[0])


def price_of(model: str, *, prompt_tokens: float, completion_tokens: float) -> float | None:
    """Dollars at list prices, or None where the provider gives none."""
    info = model_info(model)
    if info is None or info.prompt_price is None or info.completion_price is None:
        return None
    return prompt_tokens * info.prompt_price + completion_tokens * info.completion_price


def takes(model: str, parameter: str) -> bool:
    """False only where the provider's list says that the model does not."""
    info = model_info(model)
    return info is None or not info.supported_parameters or parameter in info.supported_parameters


def listing_warnings(models: list[str]) -> list[str]:
    """Lists that could not be had, and names that are not in theirs."""
    listed = {model: catalogue_of(split_model(model)[0]) for model in models}
    problems = dict.fromkeys(found.problem for found in listed.values() if found.problem)
    warnings = [f"No list of models could be had. {problem}" for problem in problems]
    if missing := [model for model in models if listed[model].models and not model_info(model)]:
        warnings.append(f"Not in the provider’s list: {', '.join(missing)}. Check the spelling.")
    return warnings


def _is_fresh(provider: Provider) -> bool:
    return provider in _known and _known[provider][0] > time.monotonic()


def _fetch(provider: Provider) -> Catalogue:
    try:
        with closing(ChatClient(provider, deadline=DEADLINE)) as client:
            return Catalogue({info.id: info for info in client.models()})
    except ServiceFault as fault:
        # A list that was good an hour ago is better than none.
        return Catalogue(_known[provider][1].models if provider in _known else {}, str(fault))
