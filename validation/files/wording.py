"""A question's stem, options and quotes, in each of the ways that files hold them."""

import re
from typing import Any

from civi.errors import Refused
from civi.files.columns import structured
from civi.tables import Row
from civi.tables.rows import as_text
from validation.letters import LETTERS

STEM_HEADERS = ("question", "question_text")
ANSWER_HEADERS = ("answer", "gold_answer")
REFERENCE_HEADERS = ("reference", "reference_answer")
QUOTE_HEADERS = ("quotes", "supporting_quotes")
OPTION_COLUMNS = tuple(f"option_{letter.lower()}" for letter in LETTERS)

_OPTION_LINE = re.compile(r"\n[^\S\n]*+\(?([A-I])[.)](?=\s|\Z)")
_BETWEEN_QUOTES = re.compile(r'["”][^\S\r\n]*+[\r\n]\s*+["“]')


def read_wording(row: Row) -> tuple[str, list[str]]:
    """The stem and the options: a list, a column each, or lettered lines after the stem."""
    stem, options = row.get(*STEM_HEADERS), structured(row.raw("options"))
    if isinstance(options, dict):
        by_letter = {letter.strip().upper(): option for letter, option in options.items()}
        if sorted(by_letter) != list(LETTERS):
            raise Refused("The options are not labelled A to H, once each.")
        options = [by_letter[letter] for letter in LETTERS]
    if isinstance(options, list):
        return stem, _texts(options)
    if options is not None:
        text = as_text(options)
        return stem, _lettered(text)[1] or [line.strip() for line in text.splitlines() if line.strip()]
    if "option_a" in row.values and any(columns := [row.get(column) for column in OPTION_COLUMNS]):
        return stem, columns + ([ninth] if (ninth := row.get("option_i")) else [])
    return _lettered(stem)


def has_options(row: Row) -> bool:
    """Whether the row has options in columns of their own. Lettered lines in a stem may be the resident's own list."""
    return bool(structured(row.raw("options")) or row.get(*OPTION_COLUMNS))


def _lettered(text: str) -> tuple[str, list[str]]:
    """Split text into a stem and lettered options. It is read from the end: a stem may have lettered lines too."""
    text = f"\n{text}"
    run: list[re.Match[str]] = []
    for line in reversed(list(_OPTION_LINE.finditer(text.replace("\r", "\n")))):
        if not run or ord(line[1]) == ord(run[-1][1]) - 1:
            run.append(line)
        elif line[1] == "H" and len(run) == 1:  # What came after it only looked like an option.
            run = [line]
    if not run:
        return text.strip(), []
    if run[-1][1] != "A":
        raise Refused(f"Option {chr(ord(run[-1][1]) - 1)} is missing. Put each option on a line of its own: “A. text”.")
    run.reverse()
    ends = [*(line.start() for line in run[1:]), len(text)]
    return text[: run[0].start()].strip(), [text[line.end() : end].strip() for line, end in zip(run, ends, strict=True)]


def read_quotes(row: Row) -> list[str]:
    """A list; or each in double quotes on lines of its own, as the authors have them; or one a line."""
    quotes = structured(row.raw(*QUOTE_HEADERS))
    if not isinstance(quotes, list) or not all(isinstance(quote, str | int | float | None) for quote in quotes):
        text = row.get(*QUOTE_HEADERS)
        is_wrapped = len(text) > 1 and text[0] in '"“' and text[-1] in '"”'
        quotes = _BETWEEN_QUOTES.split(text[1:-1]) if is_wrapped else text.splitlines()
    return [quote for quote in _texts(quotes) if quote]


def _texts(values: list[Any]) -> list[str]:
    if any(isinstance(value, list | dict) for value in values):
        raise Refused("Each option must be text.")
    return [as_text(value).strip() for value in values]
