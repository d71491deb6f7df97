"""The result of extraction, and its refusal."""

import re
from dataclasses import dataclass, field
from typing import Any

from civi.errors import Refused
from civi.text import clean, normalise_space

MAX_TITLE_LENGTH = 300
EXTRACTOR_VERSION = 2
"""Raise it with any change that gives other text for the same bytes: re-checks then allow for the difference."""

# Characters that a reader cannot see would make an honest quote fail its check. Private-use ones are font icons.
_UNSEEN = re.compile(
    "[\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ue000-\uf8ff]"
)


class NotContent(Refused):
    """The refusal of a file or response that holds no usable page.

    `reason` is one of: needs-javascript, blocked, maintenance, not-found, not-a-page, empty, too-large.
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class MetaRefresh(NotContent):
    """A page that only sends the browser on to `target`."""

    def __init__(self, target: str) -> None:
        super().__init__("not-a-page", f"This page only forwards to {target or 'another page'}.")
        self.target = target


@dataclass(frozen=True)
class Extracted:
    """The text and structure of a page.

    `text` has one block a line, and `structure` one entry for each line:

    - `"p"`: a paragraph
    - `["h", level]`: a heading
    - `["ul", depth]` or `["ol", depth, number, style]`: a list item; style is 1, a, A, i or I
    - `["in", depth]`: a further line of the list item at that depth
    - `["tr", starts_table, cells]`: a row with tabs between cells; each is "td", "th" or [either, columns, rows]
    """

    title: str
    text: str
    structure: list[Any]
    links: list[list[str]] = field(default_factory=list)
    signals: dict[str, Any] = field(default_factory=dict)


def tidy(text: str) -> str:
    """One line as a reader sees it."""
    if not (text.isascii() and text.isprintable()):
        text = _UNSEEN.sub("", clean(text))
    return normalise_space(text)
