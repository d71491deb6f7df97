"""Anyone's text in a data card, where it stays text."""

import re
from collections.abc import Iterable, Sequence

from civi.text import normalise_space

_MARKUP = re.compile(r"[\\`*_\[\]<>|&#]")


def plain(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", normalise_space(str(text)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(plain, row))} |" for row in [header, ["---"] * len(header), *rows])


def code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def document(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
