"""A frozen search engine: BM25 over a fixed set of pages. It needs no key and gives the same results next year."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from civi.clients.search import Hit, Results

_WORD = re.compile(r"\w+")
_ACCENT = re.compile("[\u0300-\u036f]")
# Our own list and BM25 constants, so that a library's new defaults cannot change a study's results.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a all an and any apply are as at be been by can do does for from has have how i if in into is it its of on or "
        "s select that the their them there these they this to was were what when where which who will with you your",
    )
)


def terms(text: str) -> list[str]:
    """The words that carry meaning, without case, accents or an English plural ending."""
    words = _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold())
    return [_singular(word) if word[-1] == "s" else word for word in words if word not in _STOP_WORDS]


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us")):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


class LocalSearch:
    """A BM25 search over given documents.

    Read-only once built, so threads can share it. Equal scores rank by URL, whatever order the pages came in.
    """

    def __init__(self, documents: Sequence[Hit]) -> None:
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # It turns its own debug messages on when imported.
        self._pages = sorted(documents, key=lambda page: (page.url, page.title, page.text))
        self._vocabulary: dict[str, int] = {}
        corpus = [
            [self._vocabulary.setdefault(term, len(self._vocabulary)) for term in terms(f"{page.title}\n{page.text}")]
            for page in self._pages
        ]
        self._index = bm25s.BM25(k1=1.5, b=0.75, method="lucene", dtype="float64", backend="numpy")
        if self._vocabulary:
            self._index.index((corpus, dict(self._vocabulary)), show_progress=False)

    def search(self, query: str, *, count: int, characters: int, country: str = "", language: str = "") -> Results:
        known = sorted({self._vocabulary[term] for term in terms(query) if term in self._vocabulary})
        if not known:
            return Results([], 0.0)
        scores = self._index.get_scores_from_ids(known)
        best = [self._pages[place] for place in (-scores).argsort(kind="stable")[:count] if scores[place] > 0]
        return Results([Hit(page.url, page.title, page.text[:characters]) for page in best], 0.0)
