"""Option letters as people type them in files."""

import re
from collections.abc import Sequence

from civi.errors import Refused

LETTERS = "ABCDEFGH"

_SEPARATORS = re.compile(r"""(?<=\W)and(?=\W)|[\s,;|/&+.()\[\]{}'"‘’“”]""", re.I)


def parse_letters(value: str | Sequence[str]) -> str:
    """`c; h`, `C and H`, `{C, H}` and `["H", "C"]` are all "CH". Blank is ""."""
    typed = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    words = [word for word in _SEPARATORS.split(typed) if word]
    if not all(_is_letters(word) for word in words):
        shown = typed if len(typed) <= 60 else typed[:60] + "…"
        raise Refused(f"“{shown}” is not a list of option letters. Use the letters A to H, such as “C, H”.")
    return "".join(sorted(set("".join(words).upper())))


def _is_letters(word: str) -> bool:
    """Three or more letters out of order are a word, such as "each", unless they are all capitals."""
    capitals = word.upper()
    return set(capitals) <= set(LETTERS) and (len(word) < 3 or word == capitals or list(capitals) == sorted(capitals))
