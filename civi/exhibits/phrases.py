"""Phrases for findings."""

from collections.abc import Iterable

from civi.formatting import MISSING


def gap(difference: float | None) -> str:
    """The size of a difference, for a sentence."""
    return f"{abs(difference) * 100:.1f} points" if difference is not None else MISSING


def margin(lead: float) -> str:
    """How one stands to another, for a sentence. A tie is neither ahead nor behind."""
    return f"{gap(lead)} {'ahead of' if lead > 0 else 'behind'}" if round(lead, 9) else "level with"


def listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last
