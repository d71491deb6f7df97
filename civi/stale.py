"""An optimistic lock for forms: what the page showed is checked against what is there when the form is sent."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.forms import BaseForm
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator

from civi.errors import Refused
from civi.models import Study

_FIELD = "page_state"


@dataclass(frozen=True)
class Summary:
    """A value that is too large or too secret to show: `text` is shown, and `basis` is compared."""

    text: str
    basis: object


class PageState:
    """What a form's page showed. Put `{{ state }}` in the form, and act inside `with state.unchanged(form):`.

    `read` gives the values from the database, each under the name of the field that edits it, or else under a label.
    A request that carries no state, such as a script's, is not checked.
    """

    def __init__(self, request: HttpRequest, read: Callable[[], Mapping[str, Any]]) -> None:
        self._request, self._read = request, read
        self.values = dict(read())
        # Until they have been told of a change, what they saw first stands, however often the form comes back.
        self._seen: dict[str, str] = {}
        with suppress(ValueError, TypeError):
            self._seen = dict(json.loads(request.POST.get(_FIELD, "")))

    def __str__(self) -> str:
        digests = {name: self._seen.get(name) or _digest(value) for name, value in self.values.items()}
        return format_html('<input type="hidden" name="{}" value="{}">', _FIELD, json.dumps(digests))

    @contextmanager
    def unchanged(self, form: BaseForm | None = None) -> Iterator[None]:
        """Run the block with the study locked, or raise `Refused` to say what has changed.

        The form then keeps what the person typed, and takes the new value of each field that they left alone.
        """
        with transaction.atomic():
            Study.lock(vars(self._request)["member"].study_id)
            seen, self._seen, self.values = self._seen, {}, dict(self._read())
            changes = [
                change
                for name, value in self.values.items()
                if seen.get(name, _digest(value)) != _digest(value)
                and (change := _reconcile(form, name, value, seen[name]))
            ]
            if changes:
                advice = "Nothing was done. Check the page, then send it again."
                raise Refused("\n".join(["This changed while you had the page open.", *changes, advice]))
            yield
            self.values = dict(self._read())


def _reconcile(form: BaseForm | None, name: str, value: Any, seen: str) -> str:
    """Describe one change, and put it in the form unless the person edited that field. Agreeing is no change."""
    now = Truncator(", ".join(filter(None, _text(value).splitlines()))).chars(300) or "none"
    if form is None or name not in form.fields:
        return f"{name}: now {now}."
    field = form[name]
    if _digest(field.data) == _digest(value):
        return ""
    now = {str(key): label for key, label in getattr(field.field, "choices", [])}.get(_text(value), now)
    if _digest(field.data) != seen:
        return f"{field.label}: now “{now}”. What you entered is kept below, and would replace that."
    data: Any = form.data.copy()  # type: ignore[attr-defined]
    data.setlist(name, value if isinstance(value, list) else [value])
    form.data = data
    return f"{field.label}: now “{now}”. The form below has that too."


def _text(value: Any) -> str:
    """The same for a stored value as for a form's field that holds it."""
    match value:
        case Summary():
            return value.text
        case bool():
            return "yes" if value else "no"
        case list():
            return "\n".join(sorted(map(str, value)))
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _digest(value: Any) -> str:
    text = repr(value.basis) if isinstance(value, Summary) else _text(value)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
