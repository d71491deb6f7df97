"""The child process that reads a PDF or an Office file from standard input.

Its arguments are the form, and its limits in seconds, bytes and characters. It prints JSON: the parts of the text and
the file's properties, or else why there are none.
"""

import io
import json
import logging
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

_Texts = tuple[list[str], list[str]]
_MOST_UNPACKED_BYTES = 200 * 1024**2
_TEXT = {"t", "delText"}
# What to leave out: tracked changes accepted, rejected, and all shown, since an insertion may itself be deleted.
_READINGS = (("del", "moveFrom"), ("ins", "moveTo"), ())
_MARKS = {"p": "\n", "tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-", "si": "\n", "c": "\n"}
_PROPERTIES = {"title", "subject", "description", "keywords", "creator", "lpwstr", "instrText", "delInstrText", "v"}
_ATTRIBUTES = {"descr", "title", "tooltip", "instr", "author", "string"}


def _name(tag: Any) -> str:
    return str(tag).rpartition("}")[2]


def _text(element: Any, without: tuple[str, ...]) -> Iterator[str]:
    if (name := _name(element.tag)) in without:
        return
    if name in _TEXT:
        yield element.text or ""
    for child in element:
        yield from _text(child, without)
    yield _MARKS.get(name, "")


def _office_reader() -> Callable[[bytes], _Texts]:
    from lxml import etree

    def read(content: bytes) -> _Texts:
        """Every XML part, so headers, footnotes, comments and text boxes too, before and after tracked changes."""
        parts: list[str] = []
        properties: list[str] = []
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            archive.getinfo("[Content_Types].xml")
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise MemoryError
            for member in archive.infolist():
                if member.filename.lower().endswith((".htm", ".html", ".txt", ".rtf", ".mht")):
                    properties.append(archive.read(member).decode(errors="replace"))
                if not member.filename.lower().endswith((".xml", ".rels")):
                    continue
                root = etree.fromstring(archive.read(member), etree.XMLParser(resolve_entities=False))
                if root.getroottree().docinfo.doctype:
                    raise ValueError("Office files have no DTD, and its entities could hide text.")
                parts += {"".join(_text(root, without)) for without in _READINGS}
                for element in root.iter(etree.Element):
                    if _name(element.tag) in _PROPERTIES or member.filename.startswith("customXml/"):
                        properties.append(element.text or "")
                    properties += [value for name, value in element.items() if _name(name) in _ATTRIBUTES]
                    properties += [element.get("Target", "")] * (element.get("TargetMode") == "External")
        return parts, properties

    return read


def _pdf_reader() -> Callable[[bytes], _Texts]:
    import pdfplumber
    from pdfminer.pdftypes import resolve1
    from pdfminer.utils import decode_text

    def read(content: bytes) -> _Texts:
        """Covered, white and off-page text too, as laid out and in the order in which it was written."""
        laid_out, written, notes = [], [], []
        with pdfplumber.open(io.BytesIO(content), raise_unicode_errors=False) as pdf:
            for page in pdf.pages:
                laid_out.append(page.extract_text())
                written.append(page.extract_text(use_text_flow=True))
                for annotation in resolve1(page.page_obj.annots) or ():
                    found = [resolve1((resolve1(annotation) or {}).get(name)) for name in ("Contents", "V")]
                    notes += [decode_text(text) for text in found if isinstance(text, bytes)]
                page.close()
            properties = [str(pdf.metadata.get(name, "")) for name in ("Title", "Subject", "Keywords", "Author")]
        return [*{"\n".join(laid_out), "\n".join(written)}, *notes], properties

    return read


def _main(form: str, seconds: int, memory: int, characters: int) -> _Texts | str:
    logging.disable()
    # Imported first, so that a broken installation is not taken for a damaged file.
    read = _pdf_reader() if form == "pdf" else _office_reader()
    # Windows has no such limits, and macOS none on memory. The parent's time-out holds everywhere.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        parts, properties = read(sys.stdin.buffer.read())
    except MemoryError:
        return "is too large to read once it is unpacked"
    except Exception:  # Damage raises errors of every kind.
        return f"is damaged, needs a password, or is not {'a PDF' if form == 'pdf' else 'an Office file'}"
    if sum(map(len, parts + properties)) > characters:
        return f"holds more than {characters:,} characters"
    return parts, list(set(properties))


if __name__ == "__main__":
    json.dump(_main(sys.argv[1], *map(int, sys.argv[2:])), sys.stdout)
