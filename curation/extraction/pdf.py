"""Text from a PDF, with the printed lines joined into paragraphs again.

A small file can keep one library call busy for minutes or fill the memory, so a child process with limits reads it.
"""

import json
import re
import unicodedata
from itertools import pairwise
from typing import Any

from civi.child_process import OverLimit, run_python
from civi.words import count_words, is_unspaced
from curation.extraction.result import NotContent, tidy

MAX_PAGES = 500
_FIRST_SECONDS, _MAX_SECONDS = 15, 240  # Of processor time. Each page that is read adds a second.
_MAX_WAIT = 280  # Seconds on the clock: less than a proxy's time-out.
_MAX_MEGABYTES = 600

_BULLET = re.compile("\\s*[•◦▪■●‣\uf0a7\uf0b7\uf0d8]\\s*")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_UNMAPPED_GLYPH = re.compile(r"\(cid:\d+\)")
_ENUMERATED = re.compile(r"\(?(?:[a-z]|[ivx]{1,4}|\d{1,3})[.)] |[（(]?[\d一二三四五六七八九十]{1,3}[）、]")
_FULL_LINE = 60  # characters
_FULL_UNSPACED_LINE = 8  # words
_WORD = re.compile(r"\w+(?:-\w+)*")
_COMPOUNDING = {"self", "non", "part", "full", "well", "half", "low", "high", "long", "short", "first", "third", "one"}
_COMPOUNDING |= {"two", "three", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}


def read_pdf(content: bytes) -> tuple[str, list[str], list[Any]]:
    """Its title, lines and structure."""
    return read_pdf_and_language(content)[:3]


def read_pdf_and_language(content: bytes) -> tuple[str, list[str], list[Any], str]:
    """Its title, lines and structure, and the language that it declares, as it is written there."""
    read = _read_within_limits(content)
    advice = "Upload only the pages that matter, or paste their text."
    time_limit = f"{_FIRST_SECONDS} seconds and one more for each page, up to {_MAX_SECONDS}"
    faults = {
        "pages": ("too-large", f"The PDF has {read.get('pages', 0):,} pages; the limit is {MAX_PAGES}."),
        "time": ("too-large", f"The PDF takes longer to read than the limit of {time_limit}. {advice}"),
        "memory": ("too-large", f"The PDF needs more memory to read than the limit of {_MAX_MEGABYTES} MB. {advice}"),
        "password": ("not-a-page", "The PDF needs a password."),
        "damaged": ("not-a-page", "The PDF is damaged and cannot be read."),
    }
    if "fault" in read:
        raise NotContent(*faults[read["fault"]])
    lines, structure = _paragraphs([_legible(line) for line in read["lines"]])
    text = "".join(lines)
    if text.count("\ufffd") >= len(text) / 2:
        raise NotContent("empty", "The PDF has no text. It may be a scan: paste its text instead.")
    if lines[0].startswith("Please wait...") and "PDF viewer" in " ".join(lines[:5]):
        raise NotContent("needs-javascript", "The PDF is a form that shows its text only in Adobe Reader.")
    return read["title"], lines, structure, read["language"]


def _read_within_limits(content: bytes) -> dict[str, Any]:
    limits = MAX_PAGES, _FIRST_SECONDS, _MAX_SECONDS, _MAX_MEGABYTES * 2**20
    try:
        return json.loads(run_python(["-m", "curation.extraction._pdf_process", *limits], content, timeout=_MAX_WAIT))
    except OverLimit as over:
        return {"fault": over.limit}


def _legible(line: str) -> str:
    # A glyph that names no character is most often a bullet when it starts a line.
    line = re.sub("^\ufffd(?=\\s)", "•", _UNMAPPED_GLYPH.sub("\ufffd", line))
    return _PRESENTATION_FORM.sub(lambda found: unicodedata.normalize("NFKC", found[0]), re.sub("\xad$", "-", line))


def _paragraphs(printed: list[str]) -> tuple[list[str], list[Any]]:
    vocabulary = set(_WORD.findall(re.sub(r"\w*-\n\w*", " ", "\n".join(printed)).lower()))
    blocks: list[list[list[str]]] = []  # The cells of each, and the printed lines of each cell.
    structure: list[Any] = []
    previous, bulleted = "", False
    for above, raw in pairwise(["", *printed]):
        bullet = _BULLET.match(raw)
        bulleted = bulleted or bool(bullet)
        cells = [
            list(filter(None, map(tidy, cell.split("\n")))) for cell in raw[bullet.end() if bullet else 0 :].split("\t")
        ]
        if sum(map(bool, cells)) > 1:
            starts_table = not blocks or len(blocks[-1]) != len(cells)
            blocks.append(cells)
            structure.append(["tr", int(starts_table), ["td"] * len(cells)])
            previous, bulleted = "", False
            continue
        line = " ".join(part for cell in cells for part in cell)
        if line and previous and not bulleted and _continues(previous, line, after_gap=not above):
            blocks[-1][0].append(line)
        elif line:
            blocks.append([[line]])
            structure.append(["ul", 1] if bulleted else "p")
            bulleted = False
        previous = line or previous
    return ["\t".join(_unwrapped(cell, vocabulary) for cell in block) for block in blocks], structure


def _continues(previous: str, line: str, *, after_gap: bool) -> bool:
    if previous.endswith(tuple(".:?!。：？！")) or _ENUMERATED.match(line):
        return False
    if is_unspaced(previous[-1]) or is_unspaced(line[0]):
        return count_words(previous) >= _FULL_UNSPACED_LINE
    if line[0].islower() or previous[-1] == "-":
        return True
    return len(previous) >= _FULL_LINE and not previous[-1].isdigit() and not after_gap


def _unwrapped(lines: list[str], vocabulary: set[str]) -> str:
    parts = lines[:1]
    for line in lines[1:]:
        if re.fullmatch(r"\w-", parts[-1][-2:]):
            if _is_broken_word(parts[-1][:-1].rpartition(" ")[2].lstrip('(“"'), line, vocabulary):
                parts[-1] = parts[-1][:-1]
        elif not (is_unspaced(parts[-1][-1]) or is_unspaced(line[0])):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def _is_broken_word(start: str, line: str, vocabulary: set[str]) -> bool:
    """Whether the hyphen that ends a line is only the typesetter's. The document's other words are the dictionary."""
    rest = re.match(r"[^\W\d]+(?![\w-])", line)
    if not rest or not line[0].islower() or not re.fullmatch(r"(?:\w['’])?[^\W\d]{2,}", start):
        return False
    start, end = start.lower(), rest[0]
    if f"{start}-{end}" in vocabulary or start + end in vocabulary:
        return start + end in vocabulary
    return start not in _COMPOUNDING and not (len(start) > 2 and {start, end} <= vocabulary)
