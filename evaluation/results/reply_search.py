"""Finding words in replies, through the index that the migration `0002_reply_index` has each database keep."""

import re
from typing import NamedTuple

from django.db import connection

from civi.text import normalise_space
from evaluation.measures.facts import Array

SHORTEST_START = 3
"""So many words begin with one or two given letters that finding them all is slow."""
CONTEXT = 70

_WORD = re.compile(r"[^\W_]+")
# One row for all the ids: fetching a row for each would take longer than the search.
_SEARCHES = {
    "sqlite": "SELECT group_concat(rowid) FROM evaluation_reply_words "
    "WHERE evaluation_reply_words MATCH %s AND rowid BETWEEN %s AND %s",
    "postgresql": "SELECT string_agg(answer_id::text, ',') FROM evaluation_trace "
    "WHERE reply_words @@ to_tsquery('simple', %s) AND answer_id BETWEEN %s AND %s",
}


class Passage(NamedTuple):
    before: str
    found: str
    after: str


class Phrase:
    """Words in order, whatever their case and the punctuation between them. The last may be the start of a word."""

    def __init__(self, typed: str) -> None:
        self._words = _WORD.findall(typed)
        self._is_open = bool(self._words) and len(self._words[-1]) >= SHORTEST_START

    def answers_between(self, first: int, last: int) -> Array:
        """The ids, in that range, of the answers whose reply holds it."""
        import numpy as np

        if not self._words:
            return np.empty(0, dtype=int)
        if connection.vendor == "sqlite":
            query = f'"{" ".join(self._words)}"' + "*" * self._is_open
        else:
            query = " <-> ".join(self._words) + ":*" * self._is_open
        with connection.cursor() as cursor:
            cursor.execute(_SEARCHES[connection.vendor], [query, first, last])
            return np.fromstring(cursor.fetchone()[0] or "", dtype=int, sep=",")

    def first_in(self, reply: str) -> Passage | None:
        reply, words = normalise_space(reply), r"[\W_]+".join(self._words)
        ending = r"[^\W_]*" if self._is_open else r"(?![^\W_])"
        if not (match := re.search(rf"(?<![^\W_]){words}{ending}", reply, re.IGNORECASE)):
            return None
        before, after = reply[: match.start()], reply[match.end() :]
        return Passage(
            before if len(before) <= CONTEXT else f"…{before[-CONTEXT:]}",
            match[0],
            after if len(after) <= CONTEXT else f"{after[:CONTEXT]}…",
        )
