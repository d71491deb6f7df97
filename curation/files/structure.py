"""A page's headings, lists and tables, as an export gives them beside its text."""

from dataclasses import replace
from typing import Any

from civi.errors import Refused
from curation.extraction import Extracted
from curation.extraction.blocks import MAX_LIST_DEPTH
from curation.extraction.result import tidy


def with_structure(plain: Extracted, text: str, structure: Any) -> Extracted | None:
    """The text with its stored structure, or None if lines were added to the text or taken from it, so that the
    structure no longer fits.
    """
    if not isinstance(structure, list) or not all(map(_is_entry, structure)):
        raise Refused("This is not a page’s structure as CIVI exports it. Clear it to import the text alone.")
    lines = ["\t".join(map(tidy, line.split("\t"))) for line in text.splitlines() if line.strip()]
    return replace(plain, text="\n".join(lines), structure=structure) if len(lines) == len(structure) else None


def _is_entry(entry: Any) -> bool:
    """Pages are drawn from these, so each must be of a kind that `Extracted` lists."""
    match entry:
        case ["h", int()]:
            return True
        case ["ul" | "in", int(depth)] | ["ol", int(depth), int(), "1" | "a" | "A" | "i" | "I"]:
            return 1 <= depth <= MAX_LIST_DEPTH
        case ["tr", int(), list(cells)]:
            return all(map(_is_cell, cells))
    return entry == "p"


def _is_cell(cell: Any) -> bool:
    match cell:
        case "td" | "th" | ["td" | "th", int(), int()]:
            return True
    return False
