"""What a run fixes about how its questions are put."""

from dataclasses import dataclass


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
