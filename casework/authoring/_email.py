"""The brief as an author edits it: four headers and plain text. Other headers and attachments are kept."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.utils import format_datetime, parsedate_to_datetime
from typing import Any

from casework.packet_format.parsing import text_of
from civi.text import clean, normalise_space

_HEADERS = ("from", "to", "subject")


def _parsed(content: bytes) -> EmailMessage:
    """A sender is free text here, since authors write “Dana, Accounts” as often as an address."""
    headers: Any = HeaderRegistry()
    for name in ("from", "to", "date"):
        headers.map_to_type(name, UnstructuredHeader)
    return message_from_bytes(content, policy=policy.default.clone(utf8=True, header_factory=headers))


def read_email(content: bytes) -> dict[str, str]:
    from bs4 import BeautifulSoup

    message = _parsed(content)
    typed = {name: clean(str(message.get(name, ""))) for name in _HEADERS} | {"date": "", "body": ""}
    with suppress(ValueError):
        typed["date"] = parsedate_to_datetime(str(message.get("date", ""))).date().isoformat()
    if body := message.get_body(("plain", "html")):
        raw: Any = body.get_payload(decode=True)
        text = text_of(raw)
        with suppress(LookupError, UnicodeError):
            text = raw.decode(body.get_content_charset("utf-8"))
        if body.get_content_subtype() == "html":
            text = BeautifulSoup(text, "html.parser").get_text("\n")
        typed["body"] = clean(text).replace("\r\n", "\n").strip()
    return typed


def write_email(typed: Mapping[str, str], original: bytes) -> bytes:
    """Changes only what differs from `original`, which is empty for a new email."""
    changed = {
        name: text for name, was in read_email(original).items() if (text := typed.get(name, "").strip()) != was.strip()
    }
    if not changed:
        return original
    message = _parsed(original)
    if changed.get("date"):
        with suppress(ValueError):
            changed["date"] = format_datetime(datetime.fromisoformat(changed["date"]).replace(hour=9))
    for name in (name for name in (*_HEADERS, "date") if name in changed):
        del message[name]
        if changed[name]:
            message[name.title()] = normalise_space(changed[name])
    if "body" in changed:
        attachments = list(message.iter_attachments())
        message.clear_content()
        message.set_content(changed["body"], cte="8bit")
        if attachments:
            message.make_mixed(hashlib.sha256(original).hexdigest()[:40])
            for attachment in attachments:
                message.attach(attachment)
    return message.as_bytes()
