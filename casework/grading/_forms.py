"""The form for submissions that were made elsewhere."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from casework.models import Case, CaseRelease
from civi.models import Study
from civi.tables.limits import MAX_FILE_BYTES, MEGABYTE


class SubmissionsForm(forms.Form):
    file = forms.FileField(
        label="Submissions",
        help_text="JSON Lines of “id” and “submission”. If lines name “files” folders, zip them with the file.",
    )
    model = forms.CharField(label="Model or system", max_length=200, help_text="Its name in results.")
    release = forms.ModelChoiceField(CaseRelease.objects.none(), empty_label=None)
    kind = forms.ChoiceField(label="Cases", choices=[("", "All in the release"), *Case.Kind.choices], required=False)
    repeat = forms.IntegerField(min_value=1, initial=1, help_text="Raise it for another set from the same model.")

    def __init__(self, *args: Any, study: Study) -> None:
        super().__init__(*args)
        self.fields["release"].queryset = study.case_releases.order_by("-pk")  # type: ignore[attr-defined]

    def clean_file(self) -> UploadedFile:
        if (file := self.cleaned_data["file"]).size > MAX_FILE_BYTES:
            raise forms.ValidationError(f"This is over {MAX_FILE_BYTES // MEGABYTE} MB. Use `civi cases grade`.")
        return file
