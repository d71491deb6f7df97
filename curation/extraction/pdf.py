"""Text from a PDF, with the printed lines joined into paragraphs again."""

import io
import re
import unicodedata
from typing import Any

from curation.extraction.result import NotContent, tidy

MAX_PAGES = 500

_BULLET = re.compile("\\s*[•◦▪■●‣\uf0a7\uf0b7\uf0d8]\\s*")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_ENUMERATED = re.compile(r"\(?(?:[a-z]|[ivx]{1,4}|\d{1,3})[.)] ")
_FULL_LINE = 60  # characters


def read_pdf(content: bytes) -> tuple[str, list[str], list[Any]]:
    """Its title, lines and structure."""
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    try:
        reader = PdfReader(io.BytesIO(content))
        if len(reader.pages) > MAX_PAGES:
            raise NotContent("too-large", f"The PDF has {len(reader.pages):,} pages; the limit is {MAX_PAGES}.")
        printed = [line for page in reader.pages for line in page.extract_text().splitlines()]
        title = str(reader.metadata.title or "") if reader.metadata else ""
    except NotContent:
        raise
    except FileNotDecryptedError as error:
        raise NotContent("not-a-page", "The PDF needs a password.") from error
    except Exception as error:  # pypdf meets damage with errors of every kind.
        raise NotContent("not-a-page", "The PDF is damaged and cannot be read.") from error
    lines, structure = _paragraphs(printed)
    if not lines:
        raise NotContent("empty", "The PDF has no text. It may be a scan: paste its text instead.")
    if lines[0].startswith("Please wait...") and "PDF viewer" in " ".join(lines[:5]):
        raise NotContent("needs-javascript", "The PDF is a form that shows its text only in Adobe Reader.")
    return title, lines, structure


def _paragraphs(printed: list[str]) -> tuple[list[str], list[Any]]:
    blocks: list[list[str]] = []
    structure: list[Any] = []
    previous, bulleted = "", False
    for raw in printed:
        bullet = _BULLET.match(raw)
        bulleted = bulleted or bool(bullet)
        line = tidy(raw[bullet.end() :] if bullet else raw)
        line = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), line)
        if line and previous and not bulleted and _continues(previous, line):
            blocks[-1].append(line if re.search(r"\w-$", previous[-2:]) else " " + line)
        elif line:
            blocks.append([line])
            structure.append(["ul", 1] if bulleted else "p")
            bulleted = False
        previous = line
    return ["".join(block) for block in blocks], structure


def _continues(previous: str, line: str) -> bool:
    if previous.endswith((".", ":", "?", "!")) or _ENUMERATED.match(line):
        return False
    return line[0].islower() or (len(previous) >= _FULL_LINE and not previous[-1].isdigit())
