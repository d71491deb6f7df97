"""Choosing files, and saying what they leave out."""

from typing import Any

from django import forms
from django.conf import settings

from civi.files.outcomes import Outcome
from civi.files.uploads import MAX_UPLOAD_BYTES
from civi.models import Member
from civi.strata import Level


class ValidatedForm(forms.Form):
    validated = forms.BooleanField(
        label="The questions were validated elsewhere",
        required=False,
        help_text="They then need no verdicts here, and are labelled so.",
    )

    def __init__(self, member: Member, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not member.is_lead:
            del self.fields["validated"]
        elif member.study.uses_cases:
            self._name_cases(member)

    def _name_cases(self, member: Member) -> None:
        things = "questions or cases" if member.study.uses_questions else "cases"
        self.fields["validated"].label = f"The {things} were validated elsewhere"


class OptionsForm(ValidatedForm):
    country = forms.CharField(max_length=120, required=False)
    level = forms.ChoiceField(choices=[("", "Not given"), *Level.choices], required=False)

    def __init__(self, member: Member, *args: Any, outcome: Outcome) -> None:
        super().__init__(member, *args, initial=outcome.options)
        if "cases" in outcome.counts and member.is_lead:
            self._name_cases(member)
        names = [(file["name"], file["name"]) for file in outcome.files]
        self.fields["leave_out"] = forms.MultipleChoiceField(choices=names, required=False)


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class UploadForm(ValidatedForm):
    uploads = FilesField(
        label="Files",
        help_text="Choose or drop several files, or one zip.",
        allow_empty_file=True,
        error_messages={"required": "Choose at least one file."},
        widget=SeveralFiles(
            attrs={"data-most-bytes": MAX_UPLOAD_BYTES, "data-most-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
        ),
    )
    field_order = ["uploads", "validated"]
