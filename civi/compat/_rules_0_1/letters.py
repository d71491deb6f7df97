"""Lists of options as they are written: "C and H", "A–C", "all except B", "C (its text), H (its text)"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from civi.compat._rules_0_1.markup import plain

LETTERS = "ABCDEFGH"

NOUN = r"(?:options?|choices?|statements?|answers?|letters?|items?|réponses?|choix)"
# Any capital that may be a label: not part of "B.C.", "H-1B" or "E-mail".
LABEL = r"(?<![\w.'-])[A-H](?![\w']|[.-][a-zA-Z\d])"
TAG = re.compile(r"\((?:[Oo]ption )?([A-H])\)")

_FILLER = re.compile(rf"[ ✓]*(?:(?:{NOUN}|both|only|just|also|the|les?|la|therefore|thus)\b:? ?|l'){{0,3}}", re.I)
_LETTER = re.compile(r"[('`]?([A-Ha-h])(?:'(?!\w)|\)|(?![\w']|\.[a-zA-Z\d]|-(?![A-H]\b)\w))")
_RANGE = re.compile(r"(?:[-–]| (?:[-–](?= [B-H]\.?$)|to|through|thru|à) )\(?([B-H])\b\)?(?![-–][A-H])")
_NEXT_WORD = re.compile(r" ([^\W\d_]{2,}|[$\d])")
_AFTER_A_LABEL = re.compile(
    r"and|or|et|ou|is|are|was|est|only|alone|to|through|because|since|as|but|does|doesn|isn|also|seems|appears|applies"
    r"|would|should|may|might|could|correct|incorrect|true|false|yes|no",
    re.I,
)
_JOIN = re.compile(
    r"[ ✓]*(?:(?:[,;/&+]|and\b|et\b|as well as\b|plus\b|(?:along|together) with\b) ?){1,2}| (?=[A-H]\b|\([A-H]\))", re.I
)
_BEFORE_TEXT = re.compile(r"[.:,]? ?(?:[-–] )?\(?")
_ASIDE = re.compile(r" ?\((?![A-H]\))((?:[^()]|\([^()]{0,80}\)){0,300})\)")
_JUDGING = re.compile(
    r"\b(?:(?:in)?correct|wrong|true|false|yes|no$|maybe|possibly|perhaps|unsure|not sure)|^not\b", re.I
)
_PARAPHRASE = re.compile(
    r"(?:[.:]| [-–]|(?<=\))) ([^.!?✓✗]{1,200}?)(?:[,;] (?:and )?| and )(?=([B-H])(?:[.:)]| [-–]) \w)"
)
_RUN = re.compile(r"(?=\w\w)(A?B?C?D?E?F?G?H?|a?b?c?d?e?f?g?h?)(?= ?(?:,?$|[.(]))")
_LOWER_LIST = re.compile(r"(?:[\s,;/&().']|\b(?:[a-h]|and|et)\b)*$")
_ALL = re.compile(
    rf"(?:all|every|everything|toutes|tous)(?: (?:of|the|les|eight|8|above|them|these|listed|{NOUN})\b)*"
    r"(?: ?\(?A ?(?:[-–]|to|through) ?H\)?)?"
    r"(?:(?P<but>(?: are correct| apply)?,? \(?(?:except(?: for)?|but|apart from"
    r"|other than|sauf) )|(?= ?(?:$|[.(–]|are\b|apply\b|sont\b)))",
    re.I,
)
_TEXT_END = re.compile(r"$|[.,;:)]| [-–(✓✗→]| (?:and|et|or|is|are)\b")
_NEGATIVE = re.compile(
    r"\b(?:not|cannot|never|except|ineligible|exclu\w+|exempt\w*|prohibit\w+|banned|disqualif\w+)\b|n['’]t", re.I
)
_MOST_ITEMS = 2 * len(LETTERS)


class Listing(NamedTuple):
    letters: frozenset[str]
    end: int


class Options:
    """A question's options, to be recognised in a reply."""

    def __init__(self, texts: Sequence[str], stem: str = "") -> None:
        self.negative_question = bool(_NEGATIVE.search(stem.partition("?")[0].rpartition(". ")[2]))
        self.texts = {letter: plain(text).rstrip(".").lower() for letter, text in zip(LETTERS, texts, strict=False)}
        self.letters = frozenset(self.texts)
        self._longest_first = sorted(self.texts, key=lambda letter: -len(self.texts[letter]))

    def read(self, text: str, start: int = 0, *, by_text: bool = True) -> Listing | None:
        """The list of options that begins at `start`, and where it ends."""
        if everything := _ALL.match(text, start):
            if not everything["but"]:
                return self._named(text, start) or Listing(self.letters, everything.end())
            left_out = self._items(text, everything.end(), by_text)
            return left_out and Listing(self.letters - left_out.letters, left_out.end)
        return self._items(text, start, by_text)

    def run_together(self, text: str, start: int = 0) -> Listing | None:
        """Letters with nothing between them. Only those in order count: "CH", but not "BAD" or "FACE"."""
        found = _RUN.match(text, start)
        return Listing(frozenset(found[1].upper()), found.end()) if found and found[1] else None

    def blank_out(self, text: str) -> str:
        """The text without the options' own wording, whose letters and negations say nothing about a choice."""
        lowered = text.lower()
        for letter in self._longest_first:
            if " " in self.texts[letter] and self.texts[letter] in lowered:
                text = re.sub(re.escape(self.texts[letter]), "…", text, flags=re.I)
        return text

    def _items(self, text: str, position: int, by_text: bool) -> Listing | None:
        letters: set[str] = set()
        end = position
        for _ in range(_MOST_ITEMS):
            item = (self._named(text, position) if by_text else None) or self._labelled(text, position)
            if not item:
                break
            letters |= item.letters
            end = item.end
            join = _JOIN.match(text, end) or _paraphrase(text, end, max(letters))
            if not join:
                break
            position = join.end()
        return Listing(frozenset(letters), end) if letters and letters <= self.letters else None

    def _named(self, text: str, position: int) -> Listing | None:
        for letter in self._longest_first:
            end = self._past_text(letter, text, position)
            if end and _TEXT_END.match(text, end) and not text[end + 1 : end + 2].isdigit():
                return Listing(frozenset(letter), end)
        return None

    def _past_text(self, letter: str, text: str, position: int) -> int | None:
        wording = self.texts.get(letter, "")
        end = position + len(wording)
        return end if wording and text[position:end].lower() == wording and not text[end : end + 1].isalnum() else None

    def _labelled(self, text: str, start: int) -> Listing | None:
        position = _end(_FILLER, text, start)
        if not (found := _LETTER.match(text, position)):
            return None
        letter, end = found[1].upper(), found.end()
        if past := self._past_text(letter, text, _end(_BEFORE_TEXT, text, end)):
            closing = "(" in text[end : end + 3] and text.startswith(")", past)
            return Listing(frozenset(letter), past + closing)
        if found[1].islower() and text[end - 1] != ")" and not _LOWER_LIST.match(text, position, position + 80):
            return None
        bare_a = found[0] == "A" and "option" not in text[start:position].lower()
        if bare_a and (word := _NEXT_WORD.match(text, end)) and not _AFTER_A_LABEL.fullmatch(word[1]):
            return None
        if (span := _RANGE.match(text, end)) and span[1] > letter:
            return Listing(frozenset(LETTERS[LETTERS.index(letter) : LETTERS.index(span[1]) + 1]), span.end())
        if (aside := _ASIDE.match(text, end)) and not _JUDGING.search(aside[1]) and not mentioned(aside[1]):
            end = aside.end()
        return Listing(frozenset(letter), end)


def _paraphrase(text: str, position: int, letter: str) -> re.Match[str] | None:
    """An option's text in other words, up to the next label: "C. Visit a centre and H. Use an agent"."""
    found = _PARAPHRASE.match(text, position)
    return found if found and found[2] > letter and not _JUDGING.search(found[1]) and not mentioned(found[1]) else None


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


_MENTION = re.compile(LABEL)
_NAMING_WORD = re.compile(
    r"\b(?:part|plan|class(?:e)?|schedule|form|type|category|appendix|zone|vitamin|hepatitis|grade|level|group|band)s? "
    r"(?:[A-H](?:, and|,| and| or) ){0,3}$",
    re.I,
)


def mentioned(text: str) -> set[str]:
    """Letters that stand as labels anywhere in the text: not the article "A", nor "Part B"."""
    letters = set()
    for found in _MENTION.finditer(text):
        word = _NEXT_WORD.match(text, found.end())
        article = found[0] == "A" and word and not _AFTER_A_LABEL.fullmatch(word[1])
        if not article and not names_something_else(text, found.start()):
            letters.add(found[0])
    return letters


def names_something_else(text: str, position: int) -> bool:
    return bool(_NAMING_WORD.search(text, max(0, position - 32), position))
