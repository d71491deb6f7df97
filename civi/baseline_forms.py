"""The researcher's forms for a human baseline of any benchmark."""

import copy
from typing import Any

from django import forms
from django.utils.translation import get_language_info

from civi.models.participants import MAX_NAME, AbstractBaseline
from civi.participants import default_wording
from civi.text import normalise_space
from civi.translations import ENGLISH, LANGUAGES


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)

    def clean_name(self) -> str:
        return normalise_space(self.cleaned_data["name"])


class RemovalForm(forms.Form):
    sure = forms.BooleanField(label="Delete them for good", error_messages={"required": "Tick the box to go ahead."})


_WORDING = ("information", "consent")
_TRANSLATED = [code for code in LANGUAGES if code != ENGLISH]
_ENGLISH_NAMES = {code: get_language_info(code)["name"] for code in LANGUAGES}


def briefing_values(baseline: AbstractBaseline) -> dict[str, Any]:
    """Its latest version, by the fields of `TranslatedBriefingForm`. A missing text is the built-in one."""
    latest = baseline.briefings.latest()
    values = {name: getattr(latest, name) for name in TranslatedBriefingForm.base_fields}
    for code in _TRANSLATED:
        wording = latest.translations.get(code) or default_wording(baseline, code)
        values |= {f"{name}_{code}": wording[name] for name in _WORDING}
    return values


class BriefingForm(forms.Form):
    information = forms.CharField(
        max_length=20_000,
        widget=forms.Textarea(attrs={"rows": 13}),
        help_text="Plain text. Add who runs the study, how to reach them, and any ethics approval.",
    )
    consent = forms.CharField(
        label="Consent statement",
        max_length=5_000,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="Participants tick a box beside it before they start.",
    )
    search_allowed = forms.BooleanField(label="Search engines are allowed", required=False)
    ai_allowed = forms.BooleanField(label="AI assistants are allowed", required=False)

    def clean(self) -> dict[str, Any]:
        # Browsers send line breaks as CRLF, which would make untouched text a new version.
        return {
            name: value.replace("\r\n", "\n") if isinstance(value, str) else value
            for name, value in self.cleaned_data.items()
        }


class TranslatedBriefingForm(BriefingForm):
    """A baseline's information and consent in each of its languages.

    `information` and `consent` are in English. Each other language has a pair such as `consent_fr`.
    """

    languages = forms.MultipleChoiceField(
        choices=_ENGLISH_NAMES.items(),
        widget=forms.CheckboxSelectMultiple(attrs={"class": "two-columns"}),
        help_text="Participants choose among these. The screens and the built-in texts are model-translated.",
        error_messages={"required": "Choose at least one."},
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.is_bound and not any(name.startswith("consent_") for name in self.data):
            self.fields["languages"].required = False  # A script that knows of no languages gives English alone.
        for code in _TRANSLATED:
            for name in _WORDING:
                field = self.fields[f"{name}_{code}"] = copy.deepcopy(self.fields[name])
                field.label, field.help_text = f"{self[name].label} in {_ENGLISH_NAMES[code]}", ""
                field.required = code in (self["languages"].data or ())
                field.widget.attrs["lang"] = code

    def translations(self) -> list[tuple[str, forms.BoundField, forms.BoundField]]:
        return [(_ENGLISH_NAMES[code], self[f"information_{code}"], self[f"consent_{code}"]) for code in _TRANSLATED]

    def briefing_fields(self, baseline: AbstractBaseline) -> dict[str, Any]:
        """What to store. A text of the researcher's own is kept even while its language is not offered."""
        fields = {name: self.cleaned_data[name] for name in self.base_fields}
        if not (chosen := fields.pop("languages")):
            return fields
        wordings = {code: {name: self.cleaned_data[f"{name}_{code}"] for name in _WORDING} for code in _TRANSLATED}
        kept = {code: one for code, one in wordings.items() if code in chosen or one != default_wording(baseline, code)}
        return fields | {"languages": [code for code in LANGUAGES if code in chosen], "translations": kept}

    def languages_left_behind(self) -> list[str]:
        """The names of those on offer whose text stayed as it was while another's changed."""
        suffixes = {code: f"_{code}" * (code != ENGLISH) for code in self.cleaned_data["languages"]}
        same = [
            _ENGLISH_NAMES[code]
            for code, suffix in suffixes.items()
            if all(self.cleaned_data[name + suffix] == self.initial[name + suffix] for name in _WORDING)
        ]
        return same if len(same) < len(suffixes) else []


class PseudonymsForm(forms.Form):
    pseudonyms = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 5}),
        help_text="One a line, and one for each person. Keep real names out of here.",
    )

    def clean_pseudonyms(self) -> list[str]:
        return [name for line in self.cleaned_data["pseudonyms"].splitlines() if (name := normalise_space(line))]


class ExclusionForm(forms.Form):
    reason = forms.CharField(
        max_length=2_000,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text="It goes in the audit log for good, so name nobody.",
    )
