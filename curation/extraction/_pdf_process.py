"""The child process that reads a PDF: the file on standard input, JSON on standard output.

Its arguments are its limits: pages, seconds of processor time and bytes of memory.
"""

import io
import json
import logging
import sys
from contextlib import suppress
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFPasswordIncorrect

from curation.extraction._pdf_layout import printed_lines


def _limit(seconds: int, memory: int) -> None:
    # Windows has no such limits, and macOS none on memory. The parent's time-out holds everywhere.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def _read(content: bytes, max_pages: int) -> dict[str, Any]:
    with pdfplumber.open(io.BytesIO(content), raise_unicode_errors=False) as pdf:
        if len(pdf.pages) > max_pages:
            return {"fault": "pages", "pages": len(pdf.pages)}
        lines = []
        for page in pdf.pages:
            lines += printed_lines(page)
            page.close()
        return {"title": str(pdf.metadata.get("Title") or ""), "lines": lines}


def _fault(error: BaseException | None) -> str:
    """pdfplumber wraps what went wrong in an error of its own."""
    if isinstance(error, MemoryError | PDFPasswordIncorrect):
        return "memory" if isinstance(error, MemoryError) else "password"
    return _fault(error.__context__) if error else "damaged"


if __name__ == "__main__":
    logging.disable()
    max_pages, seconds, memory = map(int, sys.argv[1:])
    _limit(seconds, memory)
    try:
        result = _read(sys.stdin.buffer.read(), max_pages)
    except Exception as error:  # Damage raises errors of every kind.
        result = {"fault": _fault(error)}
    json.dump(result, sys.stdout)
