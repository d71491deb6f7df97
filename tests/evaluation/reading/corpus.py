"""The corpus of replies. Each begins with `=== question label`, and `@C` stands for the text of option C.

A label is the letters that the reply selects, `-` when it selects nothing, or `?` when no reading is safe.
A trailing `~` marks a reply that a person can read and the rules may abstain on.
"""

import re
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Case(NamedTuple):
    name: str
    reply: str
    options: list[str]
    label: str | None
    known_gap: bool


_, *_sections = re.split(r"^\[(\w+)\]\n", (HERE / "questions.txt").read_text("utf-8"), flags=re.M)
QUESTIONS = {name: body.splitlines() for name, body in zip(_sections[::2], _sections[1::2], strict=True)}


def cases(path):
    _, *blocks = re.split(r"^=== ", path.read_text("utf-8"), flags=re.M)
    for number, block in enumerate(blocks, 1):
        header, _, reply = block.partition("\n")
        question, label, *known_gap = header.split()
        options = QUESTIONS[question]
        for letter, text in zip("ABCDEFGH", options, strict=True):
            reply = reply.replace(f"@{letter}", text)
        yield Case(f"{path.stem}-{number}", reply, options, {"-": "", "?": None}.get(label, label), bool(known_gap))
