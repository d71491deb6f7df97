"""Words and figures in any script: counting them, and finding a passage that cuts none of them."""

import re
from functools import cached_property

import regex

from civi.text import normalise_space

_IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_UNSPACED = regex.compile(rf"[{_IDEOGRAPHIC}{_SOUTHEAST_ASIAN}\u3000-\u303f\uff01-\uff65]")
_AVERAGE_WORD = regex.compile(rf"[{_IDEOGRAPHIC}]{{1,2}}\p{{P}}*|[{_SOUTHEAST_ASIAN}]{{1,5}}")

# Korean has spaces, but writes its particles on to the word before them.
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_IDEOGRAPHIC}{_SOUTHEAST_ASIAN}\p{{Hangul}}]]"
_DIGIT = r"[\d¼-¾⅐-⅞]"
_NUMERAL = r"[\d〇零一二两三四五六七八九十百千万萬亿億兆]"
_IN_FIGURE = r"[-–.,:/'’．٫٬点]"
_IN_WORD = "[-‐‑]"
_JOINS = [  # What stands before and after a position that is inside a word or a figure.
    (f"{_LETTER}|{_DIGIT}", f"{_LETTER}|{_DIGIT}"),
    (".", r"\p{M}"),
    (_NUMERAL, _NUMERAL),
    (r"\d", "[%％‰십백천만억]"),
    (r"\d", rf"{_IN_FIGURE}\d"),
    (rf"\d{_IN_FIGURE}", r"\d"),
    (r"[\s(][-−.]|^[−.]", r"\d"),
    (r"\b\d{1,3}", r" \d{3}(?!\d)"),
    (r"\b\d{1,3} ", r"\d{3}(?!\d)"),
    (r"(?<![\d\p{Sc}.,])10", "[⁻⁰¹²³⁴-⁹]"),  # After any other figure, a raised digit marks a footnote.
    (_LETTER, _IN_WORD + _LETTER),
    (_LETTER + _IN_WORD, _LETTER),
    ("n", r"['’]t\b"),
]
_INSIDE = regex.compile("|".join(f"(?<={before})(?={after})" for before, after in _JOINS), regex.V1)


def count_words(text: str) -> int:
    """The number of words. In a script without spaces it is estimated from the number of letters."""
    return len((text if text.isascii() else _AVERAGE_WORD.sub(" w ", text)).split())


def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return bool(_UNSPACED.match(character))


class SearchableText:
    """A text in which passages are found whole: `$50` is not in `$500` or `$50.75`, nor `legal` in `illegal`.

    Any run of white space equals any other. In a script without spaces, only figures have ends that can be told.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._flat = normalise_space(text)

    def __contains__(self, passage: str) -> bool:
        return self._find(normalise_space(passage)) >= 0

    def span(self, passage: str) -> tuple[int, int] | None:
        """The start and end of its first occurrence, in the original text."""
        wanted = normalise_space(passage)
        start = self._find(wanted)
        return None if start < 0 else (self._original(start), self._original(start + len(wanted) - 1) + 1)

    def _find(self, wanted: str) -> int:
        start = self._flat.find(wanted) if wanted else -1
        while start >= 0 and any(_INSIDE.match(self._lines, at) for at in (start, start + len(wanted))):
            start = self._flat.find(wanted, start + 1)
        return start

    @cached_property
    def _lines(self) -> str:
        """As long as the flat text, but with its lines and cells apart: no figure runs from one into the next."""
        return "\n".join(filter(None, map(normalise_space, re.split(r"[\t\r\n]", self._text))))

    def _original(self, position: int) -> int:
        from_its_word = self._text.split(maxsplit=self._flat.count(" ", 0, position))[-1]
        return len(self._text) - len(from_its_word) + position - (self._flat.rfind(" ", 0, position) + 1)
