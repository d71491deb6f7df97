"""Option letters as people type them in files."""

import re
from collections.abc import Sequence

from civi.errors import Refused

LETTERS = "ABCDEFGH"

_SEPARATORS = re.compile(r"""[\s,;|/&+.()\[\]{}'"‘’“”]+""")


def parse_letters(value: str | Sequence[str]) -> str:
    """`c; h`, `C and H`, `{C, H}` and `["H", "C"]` are all "CH". Blank is ""."""
    typed = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    letters = {letter for word in _SEPARATORS.split(typed.upper()) if word != "AND" for letter in word}
    if not letters <= set(LETTERS):
        shown = typed if len(typed) <= 60 else typed[:60] + "…"
        raise Refused(f"“{shown}” is not a list of option letters. Use the letters A to H, such as “C, H”.")
    return "".join(sorted(letters))
