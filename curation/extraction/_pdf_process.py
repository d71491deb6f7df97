"""The child process that reads a PDF: the file on standard input, JSON on standard output.

Its arguments are its limits: pages, seconds of processor time at first and at most, and bytes of memory.
Each page that it has read earns another second, so a long file gets more time and one that is stuck does not.
"""

import io
import json
import logging
import sys
from contextlib import suppress
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFPasswordIncorrect
from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text

from curation.extraction._pdf_layout import printed_lines


def _limit(name: str, soft: int, hard: int) -> None:
    # Windows has no such limits, and macOS none on memory. The parent's time-out holds everywhere.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (soft, hard))


def _read(content: bytes, max_pages: int, first_seconds: int, max_seconds: int) -> dict[str, Any]:
    _limit("CPU", first_seconds, max_seconds + 1)
    with pdfplumber.open(io.BytesIO(content), raise_unicode_errors=False) as pdf:
        if len(pdf.pages) > max_pages:
            return {"fault": "pages", "pages": len(pdf.pages)}
        lines = []
        for page in pdf.pages:
            lines += printed_lines(page)
            page.close()
            _limit("CPU", min(first_seconds + page.page_number, max_seconds), max_seconds + 1)
        declared = resolve1(pdf.doc.catalog.get("Lang"))
        language = decode_text(declared) if isinstance(declared, bytes) else ""
        return {"title": str(pdf.metadata.get("Title") or ""), "lines": lines, "language": language}


def _fault(error: BaseException | None) -> str:
    """pdfplumber wraps what went wrong in an error of its own."""
    if isinstance(error, MemoryError | PDFPasswordIncorrect):
        return "memory" if isinstance(error, MemoryError) else "password"
    return _fault(error.__context__) if error else "damaged"


if __name__ == "__main__":
    logging.disable()
    *limits, memory = map(int, sys.argv[1:])
    _limit("CORE", 0, 0)
    _limit("AS", memory, memory)
    try:
        result = _read(sys.stdin.buffer.read(), *limits)
    except Exception as error:  # Damage raises errors of every kind.
        result = {"fault": _fault(error)}
    json.dump(result, sys.stdout)
