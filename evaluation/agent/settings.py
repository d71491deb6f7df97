"""What a run fixes about how its questions are put."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from civi.errors import Refused


@dataclass(frozen=True)
class Settings:
    """The settings of a run on questions.

    Plain values only: `asdict(settings)` is stored with the run, and `Settings(**stored)` brings it back.
    """

    temperature: float | None = 0  # None leaves it out, for models that reject the parameter.
    max_tokens: int = 8192
    max_rounds: int = 3
    max_urls: int = 10
    results_per_query: int = 5
    rag_results: int = 3
    excerpt_characters: int = 4000
    ask_answer_line: bool = True
    ask_sources: bool = False  # Asking for sources nudges a model to search.
    pin: str = ""  # The only OpenRouter provider that may serve the run.
    prompt: str = ""  # A system message.
    fetch: bool = False  # Whether the model may also fetch a page.
    translate_prompt: bool = False  # Whether the words around a question are in its language.
    localise_search: bool = False  # Whether the search engine is told the question's country and language.


# Settings that came after 0.1. At their defaults they are no part of a run's identity.
_LATER = ("prompt", "fetch", "translate_prompt", "localise_search")
MAX_PROMPT = 30_000


def significant(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, as they are compared: the same whichever release of CIVI stored them."""
    return {name: value for name, value in stored.items() if name not in _LATER or value != getattr(Settings, name)}


def prompt_name(prompt: str) -> str:
    """Enough to tell two prompts apart in a table."""
    return hashlib.sha256(prompt.encode()).hexdigest()[:6]


PAPER = Settings(excerpt_characters=1200, ask_answer_line=False, ask_sources=False)

SEARCH_SETTINGS = frozenset(
    {"max_rounds", "max_urls", "results_per_query", "rag_results", "excerpt_characters", "fetch", "localise_search"}
)
_SEARCH_SETTINGS_USED = {
    "agentic": SEARCH_SETTINGS - {"rag_results"},
    "rag": {"rag_results", "excerpt_characters", "localise_search"},
}


def unused_in(condition: str) -> frozenset[str]:
    return SEARCH_SETTINGS.difference(_SEARCH_SETTINGS_USED.get(condition, ()))


def as_used_in(condition: str, settings: Settings) -> Settings:
    """The settings with the default for whatever the condition ignores, so that changing that does not make another
    run.
    """
    return replace(settings, **{name: getattr(Settings, name) for name in unused_in(condition)})


def as_used_by_a_system(settings: Settings) -> Settings:
    """A team's own system is given the question's wording, and decides all else itself."""
    return Settings(
        ask_answer_line=settings.ask_answer_line,
        ask_sources=settings.ask_sources,
        translate_prompt=settings.translate_prompt,
    )


class Limit(NamedTuple):
    label: str
    least: int
    most: int


NUMBERS = {
    "max_rounds": Limit("Search rounds", 1, 20),
    "max_urls": Limit("Distinct pages in all", 1, 200),
    "results_per_query": Limit("Results per query", 1, 100),
    "rag_results": Limit("Results for RAG", 1, 100),
    "excerpt_characters": Limit("Characters per result", 1, 100_000),
    "max_tokens": Limit("Output tokens per call", 1, 1_000_000),
}
MAX_TEMPERATURE = 2


def check_settings(settings: Settings) -> None:
    for name, limit in NUMBERS.items():
        if not limit.least <= getattr(settings, name) <= limit.most:
            raise Refused(f"{limit.label} must be from {limit.least:,} to {limit.most:,}.")
    if settings.temperature is not None and not 0 <= settings.temperature <= MAX_TEMPERATURE:
        raise Refused(f"The temperature must be from 0 to {MAX_TEMPERATURE}.")
    if len(settings.prompt) > MAX_PROMPT:
        raise Refused(f"A prompt may have at most {MAX_PROMPT:,} characters.")


def describe(condition: str, settings: Settings) -> list[str]:
    """How they differ from the defaults."""
    if settings == as_used_in(condition, PAPER):
        return ["the paper’s settings"]
    default = Settings()
    notes = [
        f"{limit.label.lower()} {getattr(settings, name):,}"
        for name, limit in NUMBERS.items()
        if getattr(settings, name) != getattr(default, name)
    ]
    others = {
        "temperature": "no temperature" if settings.temperature is None else f"temperature {settings.temperature:g}",
        "ask_answer_line": "no answer line",
        "ask_sources": "sources asked for",
        "pin": f"pinned to {settings.pin}",
        "prompt": f"prompt {prompt_name(settings.prompt)}",
        "fetch": "with the fetch tool",
        "translate_prompt": "translated prompt",
        "localise_search": "localised search",
    }
    return notes + [note for name, note in others.items() if getattr(settings, name) != getattr(default, name)]
