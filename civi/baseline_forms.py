"""The researcher's forms for a human baseline of any benchmark."""

from typing import Any

from django import forms

from civi.models.participants import MAX_NAME
from civi.text import normalise_space


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)

    def clean_name(self) -> str:
        return normalise_space(self.cleaned_data["name"])


class RemovalForm(forms.Form):
    sure = forms.BooleanField(label="Delete them for good", error_messages={"required": "Tick the box to go ahead."})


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
