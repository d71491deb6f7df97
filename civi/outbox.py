"""The server's side of the browser's outbox (static/js/outbox.js): an optimistic lock, and the replies about it.

An entry names the version that the person saw, and a random one that it leaves behind. So a browser can queue several
changes to one thing without waiting for replies, and if one is refused, so are those that were based on it.
"""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse

from civi.errors import Refused

SOMEONE_ELSE = "This browser is now signed in as someone else. Switch back to save your work."


class Outdated(Refused):
    """A version conflict: the stored work changed after the person last saw it."""


class EntryForm(forms.Form):
    """The fields that the outbox adds to a post. A form sent without the script has no `next_version`."""

    version = forms.IntegerField(min_value=0, required=False)
    next_version = forms.IntegerField(min_value=1, max_value=2**30, required=False)


def advance_version(stored: int, *, seen: int | None, proposed: int | None, unchanged: bool, conflict: str) -> int:
    """The version to store with a change. Call it with the row locked.

    `unchanged` says that the change equals what is stored, as when it is sent twice, which is never a conflict.
    Any other change to a version but the one `seen` raises `Outdated(conflict)`. With none seen, nothing is checked.
    """
    if seen in (None, stored):
        return proposed or stored + (not unchanged)
    if unchanged:
        return stored
    raise Outdated(conflict)


def from_outbox(request: HttpRequest) -> bool:
    return "X-Outbox" in request.headers


def conflict_reply(reason: Refused | str, *, version: int, **current: Any) -> JsonResponse:
    """A refusal that the person may overrule. With the stored `fields`, the outbox first tries to merge."""
    return JsonResponse({"refused": str(reason), "version": version, **current}, status=409)


def wrong_member_reply() -> HttpResponse:
    """The reply to an entry that another person made.

    Not a refusal, so that the browser keeps the entry for the person who made it.
    """
    return HttpResponse(SOMEONE_ELSE, status=403, content_type="text/plain")
