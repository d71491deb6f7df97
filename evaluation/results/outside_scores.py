"""Reading the scores that a researcher pastes in: a model's name and a number on each line."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable

from civi.errors import Refused

MAX_LINES = 500
_LONGEST_SCORE = 40
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_PLAIN = re.compile(r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)")


def read_scores(text: str, models: Iterable[str]) -> dict[str, float]:
    """A name may leave out its vendor, and its case and punctuation are ignored. Other lines are passed over."""
    known = defaultdict(set)
    for model in models:
        for spelling in (model, model.rpartition("/")[2]):
            known[_key(spelling)].add(model)
    if len(lines := text.splitlines()) > MAX_LINES:
        raise Refused(f"Paste at most {MAX_LINES} lines of scores.")
    scores: dict[str, float] = {}
    for number, line in enumerate(lines, 1):
        if found := _name_and_score(line, known):
            model, *others = sorted(known[found[0]])
            if others:
                raise Refused(f"Line {number} could mean {model} or {others[0]}. Give the model’s full name.")
            if model in scores:
                raise Refused(f"Line {number} gives {model} a second score.")
            scores[model] = found[1]
    return scores


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _name_and_score(line: str, names: Container[str]) -> tuple[str, float] | None:
    """Names may end in digits and numbers may hold commas, so the cut is wherever it leaves a known name."""
    line = line.replace("−", "-").rstrip('%" \t,;|\u00a0')
    for cut in re.compile(r'[\s,;:=|"]').finditer(line, max(len(line) - _LONGEST_SCORE, 0)):
        name, figure = _key(line[: cut.start()]), line[cut.end() :]
        if name in names and _GROUPED.fullmatch(figure):
            return name, float(figure.replace(",", ""))
        if name in names and _PLAIN.fullmatch(figure):
            return name, float(figure.replace(",", "."))
    return None
