"""The forms on which a curator uploads a city's files and decides how they are read."""

import hashlib
from typing import Any

from django import forms

from casework.analysis.cities.bundle import DEFAULT_FAMILIES
from casework.analysis.cities.families import family_name, name_key, suggest_family
from casework.analysis.cities.inputs import ROLES
from casework.analysis.cities.stored import city_code, latest_bundles
from casework.models import CityDraft
from civi.errors import Refused
from civi.files.forms import FilesField, SeveralFiles

FILE_LABELS = {
    "requests": "311 records",
    "weather": "Weather",
    "boundaries": "Boundaries",
    "census": "Census table",
    "tracts": "Tracts",
}
_FILE_HELP = {
    "requests": "One or more files: CSV, JSON or Parquet, gzipped or not.",
    "weather": "Optional. One or more of NOAA’s daily summaries.",
    "boundaries": "Optional. The city’s units, as GeoJSON or TopoJSON.",
    "census": "Optional. ACS table B01003, by tract.",
    "tracts": "With a census table: TIGER’s .dbf or zip, GeoJSON, or a table of tracts and units.",
}
_UNUSED, _OWN_UNIT = "-", "-"


class FilesForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for role, label in FILE_LABELS.items():
            several = role in ("requests", "weather")
            self.fields[role] = (FilesField if several else forms.FileField)(
                label=label, help_text=_FILE_HELP[role], required=False, widget=SeveralFiles if several else None
            )

    def uploads(self) -> dict[str, list[Any]]:
        chosen = {role: self.cleaned_data[role] for role in FILE_LABELS}
        return {role: list(filter(None, one if isinstance(one, list) else [one])) for role, one in chosen.items()}


class NewCityForm(FilesForm):
    name = forms.CharField(
        label="City", max_length=80, help_text="As tasks will name it. A name in use gets a revision."
    )


class ChangeFilesForm(FilesForm):
    removed = forms.TypedMultipleChoiceField(
        label="Remove", coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, draft: CityDraft, *args: Any) -> None:
        super().__init__(*args)
        self.fields["removed"].choices = [(file.pk, file.name) for file in draft.files.order_by("pk")]  # type: ignore[attr-defined]


class ReadingForm(forms.Form):
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2025",
        required=False,
        choices=[("", "As their column shows"), ("mdy", "Month first: 4 March"), ("dmy", "Day first: 3 April")],
    )
    timezone = forms.CharField(
        label="Time zone", required=False, max_length=60, help_text="For times with an offset. Such as America/Chicago."
    )

    def __init__(self, draft: CityDraft, data: Any) -> None:
        chosen = {role: name or _UNUSED for role, name in draft.choices.get("columns", {}).items()}
        super().__init__(data, initial=draft.choices | chosen)
        files = draft.findings.get("files", [])
        headers = dict.fromkeys(header for file in files for header in file["headers"] if header.strip())
        for role, label in ROLES.items():
            found = dict.fromkeys(file["columns"][role] for file in files if role in file["columns"])
            usual = f"As found: {', '.join(found)}" if found and role not in chosen else "Not chosen"
            unused = [] if role in ("opened", "type") else [(_UNUSED, "Use no column")]
            options = [("", usual), *unused, *((header, header) for header in headers)]
            self.fields[role] = forms.ChoiceField(label=label, required=False, choices=options)
        if keys := draft.findings.get("keys"):
            found_key = draft.findings.get("boundary_key")
            self.fields["boundary_key"] = forms.ChoiceField(
                label="Key of the boundaries",
                help_text="The property that names a unit.",
                required=False,
                choices=[("", f"As found: {found_key}" if found_key else "Not chosen"), *((key, key) for key in keys)],
            )
        self.order_fields(list(ROLES))

    def choices(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        columns = {role: "" if name == _UNUSED else name for role in ROLES if (name := given.pop(role))}
        return given | {"columns": columns}


def _field_name(prefix: str, name: str) -> str:
    """Not by position, so that what was typed on a stale page stays with its name."""
    return f"{prefix}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


class _FamilyField(forms.CharField):
    def clean(self, value: Any) -> str:
        try:
            return family_name(super().clean(value))
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from refusal


class DecisionsForm(forms.Form):
    """The choices that a city's files leave open.

    It starts from what was saved, then from the city's last bundle built here, then from the suggestions.
    """

    def __init__(self, draft: CityDraft, data: Any) -> None:
        super().__init__(data)
        last = latest_bundles(draft.study).filter(code=city_code(draft.name))
        earlier = draft.study.city_drafts.filter(bundle__in=last).order_by("-pk").first()
        families, units = ((earlier.choices.get(part, {}) if earlier else {}) | draft.choices.get(part, {})
                           for part in ("families", "units"))  # fmt: skip
        decided = {name_key(name): family for name, family in families.items()}
        self.families = sorted({*DEFAULT_FAMILIES, *filter(None, decided.values())})
        self.types, self.unmatched = [], []
        for kind in draft.findings["types"]:
            field, suggested = _field_name("family", kind["name"]), suggest_family(kind["name"])
            self.fields[field] = _FamilyField(
                label=kind["name"] or "(no type)",
                required=False,
                initial=decided.get(name_key(kind["name"]), suggested),
                widget=forms.TextInput(attrs={"list": "families", "autocomplete": "off"}),
            )
            self.types.append(kind | {"suggested": suggested, "field": self[field]})
        known = [(unit, name if name.endswith(unit) else f"{name} ({unit})") for unit, name in draft.findings["units"]]
        options = [("", "By each row’s coordinates"), (_OWN_UNIT, "Keep as a unit with no boundary"), *known]
        for name, rows in draft.findings["unmatched"]:
            field, initial = _field_name("unit", name), _OWN_UNIT if units.get(name) == name else units.get(name)
            self.fields[field] = forms.ChoiceField(label=name, required=False, choices=options, initial=initial)
            self.unmatched.append({"name": name, "rows": rows, "field": self[field]})

    def choices(self) -> dict[str, Any]:
        units = {one["name"]: self.cleaned_data[one["field"].name] for one in self.unmatched}
        return {
            "families": {kind["name"]: self.cleaned_data[kind["field"].name] for kind in self.types},
            "units": {name: name if unit == _OWN_UNIT else unit for name, unit in units.items()},
        }
