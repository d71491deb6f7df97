"""A case's files at the desk: listing, searching, reading and downloading them."""

import re
import time
from collections.abc import Iterator
from email.utils import parseaddr
from typing import Any, NamedTuple

from django.http import Http404, HttpRequest, JsonResponse, StreamingHttpResponse
from django.template.loader import render_to_string

from casework.documents import Document, read_attachment
from casework.documents.stored import packet_document
from casework.packets.packet import File, Files, Packet
from casework.packets.views.downloads import attachment
from civi.parameters import ids_in
from civi.tables.zips import write_zip

_SECONDS_PER_REPLY = 1.0
_BEFORE, _AFTER = 40, 90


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


def number_in(request: HttpRequest, name: str) -> int:
    return next(iter(ids_in([request.GET.get(name, "")])), 0)


def _numbered(items: list[Any], number: int) -> Any:
    if not 1 <= number <= len(items):
        raise Http404
    return items[number - 1]


def read(request: HttpRequest, packet: Packet) -> JsonResponse:
    record = _numbered(records_of(packet), number_in(request, "record"))
    context = {"record": record, "document": record.document(), "url": request.path}
    return JsonResponse({"html": render_to_string("casework/desk/_record.html", context)})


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
    records, found = records_of(packet), []
    deadline, following = time.monotonic() + _SECONDS_PER_REPLY, None
    for record in records[number_in(request, "start") :]:
        document = record.document()
        text = f"{document.text}\n{record.path}" if patterns else ""
        matches = [re.search(pattern, text, re.IGNORECASE) for pattern in patterns]
        if all(matches):
            excerpt = _excerpt(text, matches[0].start()) if matches and matches[0] else ""
            found.append({"id": record.number, "excerpt": excerpt, **_headers(document)})
        if time.monotonic() > deadline:
            following = record.number
            break
    return JsonResponse({"found": found, "patterns": patterns, "next": following})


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
    name, address = parseaddr(fields.get("From", "")[:500])
    day = re.search(r"\d\d? \w{3} \d{4}", fields.get("Date", ""))
    attached = len(document.attachments) and f"{len(document.attachments)} attached"
    detail = " · ".join(filter(None, [name or address, day and day[0].lstrip("0"), attached or ""]))
    return {"subject": fields.get("Subject", "")[:200], "detail": detail}
