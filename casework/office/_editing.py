"""The `edit` tool's replacements, on text."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

_LOOKALIKES = str.maketrans(dict.fromkeys("‘’‚‛", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑‒–—―−", "-"))
_TRAILING_SPACE_OR_CHARACTER = re.compile(r"(?P<trailing>[^\S\n]++(?=\n|\Z))|[^\S\n]++|.", re.S)


class EditError(Exception):
    """Why the edits were not made, for the agent."""


def edited(text: str, edits: Sequence[tuple[str, str]]) -> str:
    """Every old text is looked for in the original, exactly and then loosely. All else is left as it is."""
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    loose, origins = _loosened(text)
    spans = []
    for number, (old, new) in enumerate(edits, start=1):
        if not old:
            raise EditError(f"The oldText of edit {number} is empty.")
        exact, wanted = _with_newline(old, newline), _loosened(old)[0]
        matches = max(text.count(exact), loose.count(wanted) if wanted else 0)
        if matches != 1:
            advice = f"is there {matches} times. Give more of the text around it" if matches else "is not in the file"
            raise EditError(f"The oldText of edit {number} {advice}.")
        if (start := text.find(exact)) >= 0:
            end = start + len(exact)
        else:
            at = loose.index(wanted)
            start, end = origins[at], origins[at + len(wanted) - 1] + 1
        spans.append((start, end, _with_newline(new, newline)))
    spans.sort()
    if any(later[0] < earlier[1] for earlier, later in pairwise(spans)):
        raise EditError("Two of the edits overlap. Make them one.")
    result = text
    for start, end, new in reversed(spans):
        result = result[:start] + new + result[end:]
    if result == text:
        raise EditError("The edits change nothing.")
    return result


def _with_newline(text: str, newline: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", newline)


def _loosened(text: str) -> tuple[str, list[int]]:
    """Without trailing spaces or typographic variants, and where each of its characters stood."""
    kept, origins = [], []
    for found in _TRAILING_SPACE_OR_CHARACTER.finditer(text):
        for at in () if found["trailing"] else range(*found.span()):
            kept.append(plain := unicodedata.normalize("NFKD", text[at]).translate(_LOOKALIKES))
            origins += [at] * len(plain)
    return "".join(kept), origins
