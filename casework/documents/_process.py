"""The child process that reads one document from standard input, and writes its blocks as packed JSON."""

import base64
import csv
import io
import json
import re
import sys
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_Block = dict[str, Any]
_SECONDS, _PROCESSOR_SECONDS, _MEMORY_BYTES = 15, 20, 800 * 1024**2
_MOST_CHARACTERS, _MOST_CELLS, _MOST_IMAGE_BYTES = 1_000_000, 30_000, 8_000_000
_PICTURE_LEFT_OUT = {"type": "omitted"}
_PART_ONLY = "Only its first part is shown. The file itself has the rest."


def _said(kind: str, text: str) -> Iterator[_Block]:
    if text.strip():
        yield {"type": kind, "text": text.replace("\r\n", "\n").strip("\n")}


def _table(rows: Iterable[Iterable[str | None]]) -> Iterator[_Block]:
    """Stops just past the limit on cells, and leaves out empty rows."""
    kept: list[list[str]] = []
    width = 0
    for row in rows:
        cells = [cell or "" for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        kept += [cells] * bool(cells)
        width = max(width, len(cells))
        if width * len(kept) > _MOST_CELLS:
            break
    if kept:
        yield {"type": "table", "rows": [row + [""] * (width - len(row)) for row in kept]}


def _decoded(content: bytes) -> str:
    from bs4 import UnicodeDammit

    text = (content and UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""
    if "\0" in text:
        raise ValueError("Not text")
    return text


def _plain(content: bytes) -> Iterator[_Block]:
    return _said("code", _decoded(content))


def _delimited(content: bytes, separator: str = "") -> Iterator[_Block]:
    from civi.tables.delimited import find_separator

    text = _decoded(content)
    found, start = find_separator(text)
    return _table(csv.reader(io.StringIO(text[start:], newline=""), delimiter=separator or found))


def _html(markup: str) -> Iterator[_Block]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(re.sub(r"\s+", " ", markup.replace("\0", "")), "lxml")
    for unseen in page(["script", "style", "head"]):
        unseen.extract()
    for block in page(["p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "blockquote"]):
        block.insert_after("\n")
    tables: list[list[list[str]]] = []
    # A table that holds another is only layout.
    for table in [table for table in page("table") if not table.table]:
        tables.append([[cell.get_text().strip() for cell in row(["td", "th"])] for row in table("tr")])
        table.replace_with(f"{table.caption.get_text() if table.caption else ''}\0")
    for text, rows in zip(page.get_text().split("\0"), [*tables, []], strict=False):
        yield from _said("text", re.sub(r" *\n\s*", "\n", text).strip())
        yield from _table(rows)


def _message(content: bytes) -> Any:
    """People are shown as written. Parsed as addresses, “Dana (Accounts)” would lose its second word."""
    from email import headerregistry, message_from_bytes, policy

    headers: Any = headerregistry.HeaderRegistry()
    for name in ("from", "to", "cc", "bcc"):
        headers.map_to_type(name, headerregistry.UnstructuredHeader)
    as_written = policy.default.clone(header_factory=headers)
    return message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=as_written)


def _attachments(part: Any, body: Any) -> Iterator[tuple[str, bytes]]:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in part.iter_parts():
            is_other_body = part.get_content_subtype() == "alternative" and child.get_content_maintype() == "text"
            yield from () if is_other_body else _attachments(child, body)
    elif part.get_content_type() == "message/rfc822":
        yield part.get_filename() or "message.eml", part.get_content().as_bytes()
    elif part is not body:
        yield part.get_filename() or f"attachment.{part.get_content_subtype()}", part.get_payload(decode=True) or b""


def _attached(content: bytes) -> list[tuple[str, bytes]]:
    message = _message(content)
    return list(_attachments(message, message.get_body(("plain", "html"))))


def _email(content: bytes) -> Iterator[_Block]:
    message = _message(content)
    fields = [[name, str(message[name])] for name in ("From", "To", "Cc", "Bcc", "Date", "Subject") if name in message]
    yield {"type": "fields", "rows": fields}
    if (body := message.get_body(("plain", "html"))) is not None:
        text = body.get_content() if body.get_content_charset() else _decoded(body.get_payload(decode=True))
        yield from _html(text) if body.get_content_subtype() == "html" else _said("text", text)
    for name, attached in _attachments(message, body):
        yield {"type": "label", "text": f"Attachment: {name}", "attachment": name}
        try:
            for block in _blocks("." + name.rpartition(".")[2], attached):
                yield block | {"attachment": None}
        except Exception:  # Damage raises errors of every kind.
            yield from _said("text", "(This attachment cannot be shown.)")


def _picture(image: Any) -> _Block:
    from PIL import Image

    image.thumbnail((1400, 1400))
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    on_white.convert("RGB").save(saved := io.BytesIO(), "jpeg", quality=80)
    return {"type": "image", "url": f"data:image/jpeg;base64,{base64.b64encode(saved.getvalue()).decode()}"}


def _image(content: bytes) -> Iterator[_Block]:
    from PIL import Image

    yield _picture(Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]))


def _pdf(content: bytes) -> Iterator[_Block]:
    import pdfplumber

    with pdfplumber.open(io.BytesIO(content), raise_unicode_errors=False) as pdf:
        for page in pdf.pages:
            yield from _said("label", f"Page {page.page_number} of {len(pdf.pages)}")
            yield from _pdf_page(page) if page.chars else [_picture(page.to_image(resolution=110).original)]
            yield from [_PICTURE_LEFT_OUT] * bool(page.chars and page.images)
            for note in page.annots:
                value = note["data"].get("V")
                filled = pdfplumber.utils.decode_text(value) if isinstance(value, bytes) else note["contents"]
                yield from _said("text", f"{note['title'] or 'Note'}: {filled}" if filled else "")
            page.close()


def _pdf_page(page: Any) -> Iterator[_Block]:
    tables, outside = page.find_tables(), page
    for table in tables:
        outside = outside.filter(lambda item, box=table.bbox: not _within(item, box))
    items = [(line["top"], line["text"]) for line in outside.extract_text_lines(return_chars=False)]
    lines: list[str] = []
    for _, item in sorted(items + [(table.bbox[1], table) for table in tables], key=lambda item: item[0]):
        if isinstance(item, str):
            lines.append(item)
        else:
            yield from _said("text", "\n".join(lines))
            yield from _table(item.extract())
            lines = []
    yield from _said("text", "\n".join(lines))


def _within(item: dict[str, Any], box: tuple[float, float, float, float]) -> bool:
    return box[0] <= (item["x0"] + item["x1"]) / 2 < box[2] and box[1] <= (item["top"] + item["bottom"]) / 2 < box[3]


def _word(content: bytes) -> Iterator[_Block]:
    """From the XML, because python-docx leaves out tracked insertions, content controls and footnotes."""
    from lxml import etree

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        others = [name for name in archive.namelist() if re.fullmatch(r"word/(head|foot|endn|comments\.).*xml", name)]
        for name in ["word/document.xml", *sorted(others)]:
            root = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
            etree.strip_elements(root, "{*}Fallback", "{*}tabs", "{*}moveFrom")
            if name in others and _word_text(root).strip():
                yield from _said("label", re.sub(r"word/|\d*\.xml", "", name).capitalize())
            yield from _word_blocks(root)


def _word_text(element: Any) -> str:
    marks = {"tab": "\t", "br": "\n", "cr": "\n", "p": "\n", "noBreakHyphen": "-"}
    names = ((str(part.tag).rpartition("}")[2], part.text or "") for part in element.iter())
    pieces = ({"t": text, "delText": f"[deleted: {text}]"}.get(name, marks.get(name, "")) for name, text in names)
    return "".join(pieces).strip("\n")


def _word_blocks(parent: Any) -> Iterator[_Block]:
    for element in parent.iterchildren("{*}*"):
        if element.tag.endswith("}tbl"):
            rows = element.iterchildren("{*}tr", "{*}sdt")
            yield from _table([text for cell in row.iterfind("{*}*") for text in _word_cell(cell)] for row in rows)
            yield from _word_pictures(element)
        elif element.tag.endswith("}p"):
            style = _word_value(element, "{*}pPr/{*}pStyle").lower()
            listed = style.startswith("list") or element.find("{*}pPr/{*}numPr") is not None
            kind = "heading" if style.startswith(("heading", "title")) else "text"
            yield from _said(kind, "• " * (listed and kind == "text") + _word_text(element))
            yield from _word_pictures(element)
        else:
            yield from _word_blocks(element)


def _word_pictures(element: Any) -> list[_Block]:
    return [_PICTURE_LEFT_OUT] * any(True for _ in element.iter("{*}blip", "{*}imagedata", "{*}chart"))


def _word_cell(cell: Any) -> list[str]:
    span = int(_word_value(cell, "{*}tcPr/{*}gridSpan") or 1)
    return [] if cell.tag.endswith(("Pr", "PrEx")) else [_word_text(cell)] + [""] * min(span - 1, 100)


def _word_value(element: Any, path: str) -> str:
    return "".join(value for found in element.iterfind(path) for value in found.values())


def _workbook(content: bytes) -> Iterator[_Block]:
    from civi.tables.workbook_cells import Workbook

    for title, lines in Workbook(zipfile.ZipFile(io.BytesIO(content))).sheets():
        yield from _said("label", f"Sheet: {title}")
        yield from _table(map(str, cells) for _, cells in lines)


_READERS: dict[str, Callable[[bytes], Iterator[_Block]]] = {
    ".eml": _email,
    ".pdf": _pdf,
    ".docx": _word,
    ".csv": _delimited,
    ".tsv": lambda content: _delimited(content, "\t"),
    **dict.fromkeys([".xlsx", ".xlsm"], _workbook),
    **dict.fromkeys([".html", ".htm"], lambda content: _html(_decoded(content))),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"], _image),
}


def _blocks(suffix: str, content: bytes) -> Iterator[_Block]:
    return _READERS.get(".pdf" if content.startswith(b"%PDF-") else suffix.lower(), _plain)(content)


def _read(suffix: str, content: bytes) -> dict[str, Any]:
    blocks, problem, deadline = [], "", time.monotonic() + _SECONDS
    characters = cells = image_bytes = 0
    try:
        for block in _blocks(suffix, content):
            if "text" in block:
                block["text"] = block["text"][: _MOST_CHARACTERS + 1 - characters]
                characters += len(block["text"])
            for number, row in enumerate(block.get("rows", ()), 1):
                row[:] = [cell[: max(_MOST_CHARACTERS + 1 - characters, 0)] for cell in row[:_MOST_CELLS]]
                characters, cells = characters + sum(map(len, row)), cells + len(row)
                if characters > _MOST_CHARACTERS or cells >= _MOST_CELLS:
                    del block["rows"][number:]
            blocks.append(block)
            cells, image_bytes = cells + 1, image_bytes + len(block.get("url", ""))
            full = characters > _MOST_CHARACTERS or cells > _MOST_CELLS or image_bytes > _MOST_IMAGE_BYTES
            if full or time.monotonic() > deadline:
                problem = _PART_ONLY
                break
    except Exception:  # Damage raises errors of every kind.
        problem = "It is damaged, too large once unpacked, locked by a password, or of a kind that cannot be shown."
    attachments = [block["attachment"] for block in blocks if block.get("attachment")]
    return {"blocks": blocks, "attachments": attachments, "problem": _PART_ONLY if blocks and problem else problem}


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2]))  # A checkout that is not installed.
    # Windows has no such limits, and macOS none on memory. The parent's time-out holds everywhere.
    with suppress(ImportError, ValueError, OSError):
        import resource

        for limit, most in {"CORE": 0, "CPU": _PROCESSOR_SECONDS, "DATA": _MEMORY_BYTES}.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (most, most))
    if sys.argv[1] == "attachment":
        sys.stdout.buffer.write(_attached(sys.stdin.buffer.read())[int(sys.argv[2])][1])
    else:
        sys.stdout.buffer.write(zlib.compress(json.dumps(_read(sys.argv[2], sys.stdin.buffer.read())).encode(), 1))
