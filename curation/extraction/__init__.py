"""The text of a page, as a snapshot holds it: plain, one block a line, with its structure beside it."""

import re
from collections.abc import Mapping
from typing import Any

from civi.text import clean
from civi.words import count_words
from curation.extraction.error_pages import refuse_error_page
from curation.extraction.pdf import read_pdf_and_language
from curation.extraction.result import EXTRACTOR_VERSION, MAX_TITLE_LENGTH, Extracted, NotContent, tidy
from curation.extraction.signals import language, restrictions
from curation.extraction.web_page import from_html

__all__ = ["Extracted", "NotContent", "extract", "from_text"]

MAX_BYTES = 50_000_000

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_UNTOLD_TYPES = ("", "application/octet-stream", "binary/octet-stream", "application/pdf")
_HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|!--)", re.IGNORECASE)
_HTML_TAG = re.compile(r"<(?:html|body|main|article|div|p|h[1-6]|table|ul|script)[\s>]", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


def extract(
    content: bytes, *, url: str = "", media_type: str = "", charset: str = "", headers: Mapping[str, str] | None = None
) -> Extracted:
    """Read HTML, a PDF or plain text, or raise `NotContent`. The bytes count for more than the type they claim."""
    from w3lib.encoding import html_to_unicode

    if len(content) > MAX_BYTES:
        raise NotContent("too-large", f"The file is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    if not content.strip():
        raise NotContent("empty", "The page has no text.")
    if re.search(rb"(?:^|[\r\n\xbf])\s{0,8}%PDF-\d", content[:1024]):
        title, lines, structure, declared = read_pdf_and_language(content)
        return _document("pdf", title, lines, structure, headers or {}, declared)
    media_type = media_type.partition(";")[0].strip().lower()
    if media_type not in (*_HTML_TYPES, *_UNTOLD_TYPES, "text/plain", "text/markdown"):
        raise NotContent("not-a-page", f"This is not a web page, a PDF or plain text, but {tidy(media_type)[:80]}.")
    _, text = html_to_unicode(f"text/html; charset={charset}", content, url=url or None)
    start = text[:4096]
    if len(_CONTROL.findall(start)) > max(len(start) / 50, 2):
        raise NotContent("not-a-page", "This is not a web page, a PDF or plain text.")
    if (
        media_type in _HTML_TYPES
        or _HTML_START.match(start)
        or (media_type in _UNTOLD_TYPES and _HTML_TAG.search(start))
    ):
        return from_html(clean(text), url, headers or {})
    return _document("text", "", *_text_lines(text), headers or {})


def from_text(text: str, *, title: str = "") -> Extracted:
    """Pasted or imported text. Every visible character stays, so quotes taken from it elsewhere still match."""
    return _document("text", title, *_text_lines(text), {})


def _text_lines(text: str) -> tuple[list[str], list[Any]]:
    lines: list[str] = []
    structure: list[Any] = []
    width = 0
    for raw in text.splitlines():
        cells = [tidy(cell) for cell in raw.split("\t")]
        # A table copied from a browser has tabs between its cells.
        if sum(map(bool, cells)) > 1:
            lines.append("\t".join(cells))
            structure.append(["tr", int(len(cells) != width), ["td"] * len(cells)])
            width = len(cells)
        elif line := "".join(cells):
            lines.append(line)
            structure.append("p")
            width = 0
    return lines, structure


def _document(
    kind: str, title: str, lines: list[str], structure: list[Any], headers: Mapping[str, str], declared: str = ""
) -> Extracted:
    text = "\n".join(lines)
    refuse_error_page([title, *lines[:1]], text)
    signals = {"format": kind, "extractor": EXTRACTOR_VERSION, "words": count_words(text), **restrictions(headers)}
    signals |= language([declared], headers)
    return Extracted((tidy(title) or tidy(lines[0]))[:MAX_TITLE_LENGTH], text, structure, [], signals)
