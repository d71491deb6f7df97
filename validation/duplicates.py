"""Near-duplicates: two questions of one jurisdiction that ask the same thing in almost the same words."""

import re
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import regex

from validation.letters import LETTERS
from validation.select_all import SELECT_ALL

SIMILAR = 0.8
RIVALS = 40
"""How many of the latest questions under each key are compared, which bounds the cost of a look-up."""

_FILLER = re.compile(r"\b(?:an?|the|of|to|in|at|for|is|are|do|does|i|my|you|your)\b")
_WORD = regex.compile(r"\w+")  # With the vowel signs of Indian and other scripts, which `re` leaves out.


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_FILLER.sub(" ", SELECT_ALL.sub(" ", text).casefold())))


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= SIMILAR * len(one | other) and _figures(one) == _figures(other)


def _figures(words: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in words if not word.isalpha() and any(map(str.isnumeric, word)))


@dataclass(frozen=True)
class Gist:
    jurisdiction: int
    page: int
    stem: tuple[str, ...]
    asks: frozenset[str]
    answers: frozenset[str]
    is_open: bool = False

    @classmethod
    def of(
        cls, jurisdiction: int, page: int, stem: str, options: Sequence[str], answer: str, reference: str = ""
    ) -> "Gist":
        correct = [option for letter, option in zip(LETTERS, options, strict=False) if letter in answer]
        words = _words(stem)
        return cls(
            jurisdiction,
            page,
            words,
            frozenset(words),
            frozenset(_words(" ".join([*correct, reference]))),
            bool(reference),
        )

    def repeats(self, other: "Gist") -> bool:
        """“What does it cost?” may be asked of many services, so alike stems need alike answers too.

        The same thing may be asked once in each form.
        """
        if self.is_open != other.is_open:
            return False
        same_question = (self.page, self.stem) == (other.page, other.stem)
        return same_question or (_alike(self.asks, other.asks) and _alike(self.answers, other.answers))

    def index_keys(self) -> Iterator[Hashable]:
        """In any fixed order of words, two alike stems share a word near the start (prefix filtering)."""
        yield self.page, self.stem
        yield self.jurisdiction, self.asks, self.answers
        ordered = sorted(self.asks, key=lambda word: zlib.crc32(word.encode()))
        group = self.jurisdiction, _figures(self.asks), _figures(self.answers)
        for word in ordered[: len(ordered) - ceil(SIMILAR * len(ordered)) + 1]:
            yield group, word


class DuplicateIndex:
    def __init__(self) -> None:
        self._by_key: dict[Hashable, list[tuple[str, Gist]]] = defaultdict(list)

    def add(self, code: str, gist: Gist) -> None:
        for key in gist.index_keys():
            self._by_key[key].append((code, gist))

    def duplicate_of(self, gist: Gist) -> str:
        """The id of a question that this one repeats, or ""."""
        rivals = (rival for key in gist.index_keys() for rival in self._by_key.get(key, [])[-RIVALS:])
        return next((code for code, other in rivals if gist.repeats(other)), "")
