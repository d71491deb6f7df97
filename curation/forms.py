"""Curation's forms."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from civi.clients.web import MAX_BYTES
from civi.forms import confirm_made_up
from civi.models import Study
from civi.outbox import EntryForm
from civi.strata import Level
from curation.candidates.opinions import Seen
from curation.cells.bodies import Body, bodies_of
from curation.geography import states_of
from curation.grid import cells_in_order
from curation.jurisdictions import is_made_up_state, states_in
from curation.models import PAGE_CRITERIA, Cell, Jurisdiction, Opinion, Page
from curation.places import MAX_NAME

MAX_NOTE = 2000
MAX_PASTE_BYTES = 2_000_000
"""Under Django's own limit for a request, past which the text could not be given back."""


def large_text(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows, "data-max-bytes": MAX_PASTE_BYTES, "spellcheck": "false"})


class SuggestingInput(forms.TextInput):
    def __init__(self, suggestions: Sequence[str]) -> None:
        super().__init__({"autocomplete": "off"})
        self.suggestions = suggestions

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        list_id = f"{name}-suggestions"
        options = format_html_join("", '<option value="{}"></option>', ([text] for text in self.suggestions))
        field = super().render(name, value, (attrs or {}) | {"list": list_id}, renderer)
        return format_html('{}<datalist id="{}">{}</datalist>', field, list_id, options)


class DomainsField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, max_length=4000, **options)

    def clean(self, value: Any) -> list[str]:
        return re.findall(r"[^\s,;]+", super().clean(value))


def _confirm_state(form: forms.Form, country: Jurisdiction | None) -> None:
    """In the paper's three countries an unknown state is refused instead."""
    state = form.cleaned_data.get("state", "")
    if country and not states_of(country.name) and is_made_up_state(country, state):
        confirm_made_up(form, [state])


class BodyForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="The department, agency or council.")
    state = forms.CharField(label="State or province", max_length=MAX_NAME)
    city = forms.CharField(max_length=MAX_NAME)
    domains = DomainsField(help_text="Such as toronto.ca, with spaces between. Hosts beneath them count too.")

    def __init__(self, data: Any, cell: Cell) -> None:
        super().__init__(data)
        self._country = cell.country
        self.fields["state"].label = cell.country.level_name(Level.STATE)
        if cell.level != Level.LOCAL:
            del self.fields["city"]
        if cell.level == Level.FEDERAL:
            del self.fields["state"]
        elif states_of(cell.country.name):
            choices = [("", "Choose…"), *[(name, name) for name in states_in(cell.country)]]
            self.fields["state"].widget = forms.Select(choices=choices)
        else:
            self.fields["state"].widget = SuggestingInput(states_in(cell.country))
            self.fields["state"].required = cell.level == Level.STATE

    def clean(self) -> None:
        _confirm_state(self, self._country)


class DomainsForm(forms.Form):
    domains = DomainsField()
    seen = DomainsField()


class AddressesForm(forms.Form):
    addresses = forms.CharField(
        label="Web addresses",
        widget=large_text(9),
        help_text="One or hundreds, as a list or within other text. Or a sitemap: its address or its XML.",
    )
    containing = forms.CharField(
        label="Only addresses that contain",
        required=False,
        max_length=200,
        help_text="Optional. To take one part of a sitemap, such as /parking/.",
    )

    def __init__(self, data: Any, bodies: Sequence[Body], **options: Any) -> None:
        super().__init__(data, **options)
        self.institutions = {str(body.institution.pk): body.institution for body in bodies}
        choices = [("", "Tell by each address’s domain"), *[(pk, body.name) for pk, body in self.institutions.items()]]
        self.fields["body"] = forms.ChoiceField(label="Whose pages are they?", required=False, choices=choices)
        if len(bodies) < 2:
            self.fields["body"].widget = forms.HiddenInput()


class SearchForm(forms.Form):
    query = forms.CharField(label="What should the pages be about?", max_length=500)


class DestinationForm(forms.Form):
    """A cell and one of its responsible bodies."""

    def __init__(self, data: Any, study: Study, **options: Any) -> None:
        super().__init__(data, **options)
        cells = cells_in_order(study)
        bodies = bodies_of(cells)
        self.destinations = {
            f"{cell.pk}-{body.institution.pk}": (cell, body) for cell in cells for body in bodies[cell.pk]
        }
        choices = [(key, f"{cell}: {body.institution}") for key, (cell, body) in self.destinations.items()]
        self.fields["destination"] = forms.ChoiceField(
            label="Cell and body",
            choices=[("", "Choose…"), *choices],
            help_text="A cell is listed once it has a responsible body.",
        )

    def chosen(self) -> tuple[Cell, Body]:
        return self.destinations[self.cleaned_data["destination"]]


class OpinionForm(EntryForm):
    curator = forms.IntegerField(required=False)
    choice = forms.ChoiceField(choices=Page.Status)
    seen = forms.RegexField(rf"^(?:{'|'.join(Page.Status.values)}):[0-9]{{1,9}}:[0-9]{{0,18}}$")
    reason = forms.ChoiceField(choices=Opinion.Reason, required=False)
    note = forms.CharField(required=False, max_length=MAX_NOTE)

    def __init__(self, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields.update({name: forms.NullBooleanField(label=label) for name, label in PAGE_CRITERIA.items()})

    @staticmethod
    def token(page: Page) -> str:
        return f"{page.status}:{page.revision}:{page.snapshot_id or ''}"

    def clean_seen(self) -> Seen:
        status, revision, snapshot = self.cleaned_data["seen"].split(":")
        return Seen(status, int(revision), int(snapshot) if snapshot else None)


class SignOffForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)
    shortfall = forms.CharField(
        label="Why does the cell miss its target?",
        required=False,
        max_length=MAX_NOTE,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="The reason is the whole cell’s. Changing it reopens the others’ sign-offs.",
    )


class SavedFileForm(forms.Form):
    file = forms.FileField(
        label="Saved HTML or PDF",
        widget=forms.FileInput(attrs={"accept": ".html,.htm,.mhtml,.mht,.pdf,.txt", "data-max-bytes": MAX_BYTES}),
    )

    def clean_file(self) -> bytes:
        if self.cleaned_data["file"].size > MAX_BYTES:
            raise forms.ValidationError(f"The file is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        return self.cleaned_data["file"].read()


class PastedTextForm(forms.Form):
    text = forms.CharField(label="The page’s text", widget=large_text(4))


class RuleForm(forms.Form):
    NOT_GOVERNMENT = "none"

    host = forms.CharField(label="Domain", max_length=2000)
    country = forms.ChoiceField()
    state = forms.CharField(label="State or province", required=False, max_length=MAX_NAME)
    city = forms.CharField(required=False, max_length=MAX_NAME)
    exact = forms.BooleanField(label="This host only, none beneath it", required=False)
    shared = forms.BooleanField(label="Keep its other overrides: it serves several jurisdictions", required=False)

    def __init__(self, data: Any, countries: Sequence[Jurisdiction], **options: Any) -> None:
        super().__init__(data, **options)
        self.countries = {str(country.pk): country for country in countries}
        choices = [("", "Choose…"), *self.countries.items(), (self.NOT_GOVERNMENT, "Nobody: not government")]
        self.fields["country"] = forms.ChoiceField(label="Belongs to", choices=choices)
        self.fields["state"].widget = SuggestingInput([name for country in countries for name in states_in(country)])

    def clean(self) -> None:
        _confirm_state(self, self.countries.get(self.cleaned_data.get("country", "")))


class NameForm(forms.Form):
    name = forms.CharField(max_length=120)
