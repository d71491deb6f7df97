"""What a run fixes about how its questions are put."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from civi.errors import Refused


@dataclass(frozen=True)
class Settings:
    """Plain values only: `asdict(settings)` is stored with the run, and `Settings(**stored)` brings it back."""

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


PAPER = Settings(excerpt_characters=1200, ask_answer_line=False, ask_sources=False)

SEARCH_SETTINGS = frozenset({"max_rounds", "max_urls", "results_per_query", "rag_results", "excerpt_characters"})
_SEARCH_SETTINGS_USED = {"agentic": SEARCH_SETTINGS - {"rag_results"}, "rag": {"rag_results", "excerpt_characters"}}


def unused_in(condition: str) -> frozenset[str]:
    return SEARCH_SETTINGS.difference(_SEARCH_SETTINGS_USED.get(condition, ()))


def as_used_in(condition: str, settings: Settings) -> Settings:
    """With the default for whatever the condition ignores, so that changing that does not make another run."""
    return replace(settings, **{name: getattr(Settings, name) for name in unused_in(condition)})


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
    }
    return notes + [note for name, note in others.items() if getattr(settings, name) != getattr(default, name)]
