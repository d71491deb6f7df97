"""What a family of assignments supplies."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from casework.office.library.fiction import Draw
from casework.office.library.fields import Field


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """One office, with its key."""

    brief: bytes
    """The assignment email."""
    records: Mapping[str, bytes]
    """By their paths within records/."""
    answer: Mapping[str, Any]
    """A value for each of the family's fields. Decimals and dates become JSON's numbers and text."""
    explanation: str
    """The worked solution, in Markdown."""
    rules: Collection[str]
    """Short names of the rules and events that this case brings into play."""
    checks: Sequence[dict[str, Any]] = ()
    """Checks of handed-in documents, as in checks.json."""
    handed_in: Mapping[str, bytes] = field(default_factory=dict)
    """The reference's documents, by their paths within outbox/."""


@dataclass(frozen=True, kw_only=True)
class Family:
    """A kind of assignment. Its name is its module's, with hyphens."""

    title: str
    function: str
    fields: Mapping[str, Field]
    situations: Sequence[str]
    """The stories that it tells, which differ in the rules that apply. They are private.

    Every set has the first, so its twins should differ in the decision.
    """
    build: Callable[[Draw, str, bool], Assignment]
    """Takes a situation, and which of two twins to build. That may change one record, but no draw."""
    decision: str = "decision"
    """The field that holds the decision."""
