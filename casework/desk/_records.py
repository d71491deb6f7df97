"""A case's files at the desk: listing, searching, reading and downloading them."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from django.http import Http404, HttpRequest, JsonResponse, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext

from casework.desk._translating import translated_document
from casework.documents import Document, read_attachment
from casework.documents.stored import packet_document
from casework.packet_format.packet import File, Files, Packet
from casework.packets.views.downloads import attachment
from civi.parameters import ids_in
from civi.tables.zips import write_zip
from civi.translations import is_translated

_SECONDS_PER_REPLY = 1.0
_BEFORE, _AFTER = 40, 90
_CELLS_AT_FIRST, _CHARACTERS_PER_CELL = 1_500, 25


class Record(NamedTuple):
    number: int
    path: str
    file: File
    in_inbox: bool

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def document(self) -> Document:
        return packet_document(self.path, self.file)

    def pieces(self) -> Iterator[bytes]:
        yield self.file.read()


def records_of(packet: Packet) -> list[Record]:
    """The brief, then the other emails, then the rest by folder. They are numbered from 1."""
    files = Files(packet.files).entries
    inbox = {path for path in files if path == packet.assignment or path.lower().endswith(".eml")}
    paths = sorted(files, key=lambda path: (path != packet.assignment, path not in inbox, path.rpartition("/")[::2]))
    return [Record(number, path, files[path], path in inbox) for number, path in enumerate(paths, 1)]


def asked_for(packet: Packet) -> dict[str, str]:
    """The title of each document to hand in, by its path: the schema's `x-files`, or else the brief's `outbox/…`."""
    if isinstance(listed := packet.schema.get("x-files"), list):
        named = [one for one in listed if isinstance(one, dict) and one.get("path")]
        return {str(one["path"]).removeprefix("outbox/"): str(one.get("title", "")) for one in named}
    briefs = [record.document().text for record in records_of(packet) if record.path == packet.assignment]
    return dict.fromkeys(re.findall(r"\boutbox/(\w[\w./-]{0,200}\.[A-Za-z]\w*)", "".join(briefs))[:30], "")


def number_in(request: HttpRequest, name: str) -> int:
    return next(iter(ids_in([request.GET.get(name, "")])), 0)


def _numbered(items: list[Any], number: int) -> Any:
    if not 1 <= number <= len(items):
        raise Http404
    return items[number - 1]


def read(request: HttpRequest, packet: Packet) -> JsonResponse:
    """A long record comes with its beginning only, unless `whole` is given."""
    record = _numbered(records_of(packet), number_in(request, "record"))
    whole = record.document()
    shown = whole if "whole" in request.GET else _beginning(whole)
    context = {"record": record, "document": shown, "has_more": shown != whole, "url": request.path}
    if is_translated():
        context["document"] = translated_document(shown)
    return JsonResponse({"html": render_to_string("casework/desk/_record.html", context)})


def _beginning(document: Document) -> Document:
    """As much as a browser lays out without a pause."""
    blocks, room = [], _CELLS_AT_FIRST
    for block in document.blocks:
        if room <= 0:
            break
        if rows := block.get("rows"):
            blocks.append(block | {"rows": rows[: room // len(rows[0]) + 1]})
            room -= len(rows) * len(rows[0])
        else:
            text = block.get("text", "")
            blocks.append(block | {"text": text[: room * _CHARACTERS_PER_CELL]} if text else block)
            room -= 1 + len(text) // _CHARACTERS_PER_CELL
    return replace(document, blocks=blocks)


def download(request: HttpRequest, packet: Packet) -> StreamingHttpResponse:
    """A file, one of an email's attachments, or all the files as a zip."""
    if request.GET["download"] == "all":
        entries = ((record.path, record.pieces()) for record in records_of(packet))
        return attachment("records.zip", write_zip(entries), "application/zip")
    record = _numbered(records_of(packet), number_in(request, "download"))
    if "attachment" not in request.GET:
        return attachment(record.path, record.pieces())
    name = _numbered(record.document().attachments, number := number_in(request, "attachment"))
    return attachment(re.sub(r"[\x00-\x1f\\]", "_", name), iter([read_attachment(record.file.read(), number - 1)]))


def search(request: HttpRequest, packet: Packet) -> JsonResponse:
    """The files that have all the words, after the first `start`. With no words it lists them all.

    Reading a file for the first time is slow, so a reply stops after a second, and `next` says where to go on.
    """
    patterns = [_pattern(phrase or word) for phrase, word in _terms(request.GET["search"])]
    records, found, incomplete = records_of(packet), [], []
    deadline, following = time.monotonic() + _SECONDS_PER_REPLY, None
    for record in records[number_in(request, "start") :]:
        document = record.document()
        incomplete += [record.name] * bool(document.problem)
        text = f"{document.text}\n{record.path}" if patterns else ""
        matches = [re.search(pattern, text, re.IGNORECASE) for pattern in patterns]
        if all(matches):
            excerpt = _excerpt(text, matches[0].start()) if matches and matches[0] else ""
            found.append({"id": record.number, "excerpt": excerpt, **_headers(document)})
        if time.monotonic() > deadline:
            following = record.number
            break
    return JsonResponse({"found": found, "incomplete": incomplete, "patterns": patterns, "next": following})


def _terms(query: str) -> list[tuple[str, str]]:
    terms = re.findall(r'["“]([^"“”]+)["”]|([^\s"“”]+)', query[:200])
    return [(phrase.strip(), word) for phrase, word in terms if phrase.strip() or word]


def _pattern(term: str) -> str:
    """A regular expression that Python and JavaScript read alike. 1250 finds $1,250.00, and the other way round."""
    if amount := re.fullmatch(r"[$€£]?(\d[\d,]*)(?:\.00?|(\.\d+))?", term):
        digits = amount[1].replace(",", "")
        return ",?".join(digits) + (amount[2] or "").rstrip("0").replace(".", r"\.")
    alike = {"'": "['’]", "’": "['’]", " ": r"\s+"}
    return "".join(alike.get(one) or "\\" * (one in r"\^$.*+?()[]{}|/") + one for one in " ".join(term.split()))


def _excerpt(text: str, at: int) -> str:
    return "…" * (at > _BEFORE) + " ".join(text[max(at - _BEFORE, 0) : at + _AFTER].split()) + "…"


def _headers(document: Document) -> dict[str, Any]:
    if not document.blocks or document.blocks[0]["type"] != "fields":
        return {}
    fields = dict(document.blocks[0]["rows"])
    name, _, address = fields.get("From", "")[:500].partition("<")
    sender = name.strip(' "') or address.strip(" >")
    day = re.search(r"\d\d? \w{3} \d{4}", fields.get("Date", ""))
    attached = len(document.attachments) and gettext("%d attached") % len(document.attachments)
    detail = " · ".join(filter(None, [sender, day and day[0].lstrip("0"), attached or ""]))
    return {"subject": fields.get("Subject", "")[:200], "detail": detail}
