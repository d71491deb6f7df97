"""Words and figures in any script: counting them, and finding a passage that cuts none of them."""

import re
from collections.abc import Iterator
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
_AND_AS_A_PREFIX = r"\b[وفו]"  # Arabic and Hebrew write "and" on to the next word.
_JOINS = [  # What stands before and after a position that is inside a word or a figure.
    (f"(?:{_LETTER}|{_DIGIT})(?<!{_AND_AS_A_PREFIX})", f"{_LETTER}|{_DIGIT}"),
    (".", r"\p{M}"),
    (_NUMERAL, _NUMERAL),
    (r"\d", "[%％‰십백천만억]"),
    (r"\d", rf"{_IN_FIGURE}\d"),
    (r"\d", r" (?:[1-7]/[2348]\b(?!/)|[¼-¾⅐-⅞]|(?i:[mb]illion|milliard|millones))"),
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
_SINGLE_QUOTE, _DOUBLE_QUOTE = re.compile("[‘’‚‛ʼ‹›׳]"), re.compile("[“”„‟«»״]")


def count_words(text: str) -> int:
    """The number of words. In a script without spaces it is estimated from the number of letters."""
    return len((text if text.isascii() else _AVERAGE_WORD.sub(" w ", text)).split())


def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return bool(_UNSPACED.match(character))


def _flattened(text: str) -> str:
    flat = normalise_space(text)
    return flat if flat.isascii() else _DOUBLE_QUOTE.sub('"', _SINGLE_QUOTE.sub("'", flat))


class SearchableText:
    """A text in which passages are found whole: `$50` is not in `$500` or `$50.75`, nor `legal` in `illegal`.

    Any run of white space equals any other, and a typographic apostrophe or quotation mark equals the plain one.
    In a script without spaces, only figures have ends that can be told.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._flat = _flattened(text)

    def __contains__(self, passage: str) -> bool:
        return self._find(passage) is not None

    def span(self, passage: str) -> tuple[int, int] | None:
        """The start and end of its first occurrence, in the original text."""
        found = self._find(passage)
        return found and (self._original(found[0]), self._original(found[1] - 1) + 1)

    def _find(self, passage: str) -> tuple[int, int] | None:
        whole = (span for span in self._spans(passage) if not any(_INSIDE.match(self._lines, at) for at in span))
        return next(whole, None)

    def _spans(self, passage: str) -> Iterator[tuple[int, int]]:
        """Its occurrences in the flat text. The space that French puts inside « and » is part of the mark."""
        wanted, start = _flattened(passage), -1
        if '"' in wanted and any(mark in text for mark in "«»" for text in (passage, self._text)):
            pattern = ' ?" ?'.join(re.escape(part.strip()) for part in wanted.split('"'))
            search = re.compile(pattern.removeprefix(" ?").removesuffix(" ?")).search
            while found := search(self._flat, start + 1):
                start = found.start()
                yield found.span()
        else:
            while wanted and (start := self._flat.find(wanted, start + 1)) >= 0:
                yield start, start + len(wanted)

    @cached_property
    def _lines(self) -> str:
        """As long as the flat text, but with its lines and cells apart: no figure runs from one into the next."""
        return "\n".join(filter(None, map(normalise_space, re.split(r"[\t\r\n]", self._text))))

    def _original(self, position: int) -> int:
        from_its_word = self._text.split(maxsplit=self._flat.count(" ", 0, position))[-1]
        return len(self._text) - len(from_its_word) + position - (self._flat.rfind(" ", 0, position) + 1)
