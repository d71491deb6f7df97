"""Exact set match, for models and people alike."""

from collections.abc import Iterable


def is_correct(selected: Iterable[str] | None, gold: str) -> bool:
    return selected is not None and {letter.upper() for letter in selected} == set(gold.upper())


def deciding_letters(*, rules: str | None, extractor: str | None, corrected: str | None = None) -> str | None:
    """A researcher's correction beats the extractor, which beats the rules."""
    return next((letters for letters in (corrected, extractor, rules) if letters is not None), None)
