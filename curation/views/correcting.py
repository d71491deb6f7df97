"""The screen that corrects a page's title, language, body, state or city."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi.errors import Refused
from civi.forms import refusals
from civi.languages import parse_language
from civi.models import Member
from civi.stale import PageState
from civi.text import counted
from curation.candidates.correcting import correct_page, details_of
from curation.extraction.result import MAX_TITLE_LENGTH
from curation.forms import BodyForm
from curation.models import Page
from curation.views.lookups import curators, page_for


class _CorrectionForm(BodyForm):
    title = forms.CharField(max_length=MAX_TITLE_LENGTH, required=False, widget=forms.TextInput({"dir": "auto"}))
    language = forms.CharField(
        max_length=100, required=False, help_text="A code or a name, such as fr, fr-CA or French."
    )
    page_only = forms.BooleanField(label="Its questions stay in the language that they have", required=False)
    whole_body = forms.BooleanField(required=False)
    field_order = ("title", "language", "page_only")

    def __init__(self, data: Any, page: Page) -> None:
        super().__init__(data, page.cell)
        self.initial = details_of(page)
        del self.fields["domains"]
        self.fields["name"].label = "Body"
        if "city" in self.fields and not self.initial["state"]:
            self.fields["state"].required = False
        if others := page.institution.pages.count() - 1:
            label = f"Correct the body for {counted(others, 'other page')} of {page.institution} too"
            self.fields["whole_body"].label = label
        else:
            del self.fields["whole_body"]

    def clean_language(self) -> str | None:
        try:
            return parse_language(self.cleaned_data["language"]) if "language" in self.data else None
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None


def _shown(form: _CorrectionForm, page: Page) -> dict[str, str]:
    return {name: value for name, value in details_of(page).items() if name in form.fields}


@curators
def correct(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    page = page_for(member, page_id)
    form = _CorrectionForm(request.POST or None, page)
    state = PageState(request, lambda: _shown(form, Page.objects.get(pk=page.pk)))
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            notes = correct_page(page=page, by=member, **form.cleaned_data)
            messages.add_message(request, messages.WARNING if notes else messages.SUCCESS, " ".join(["Saved.", *notes]))
            return redirect(member.study.url("curation:page", page.pk))
    return render(request, "curation/correct.html", {"candidate": page, "form": form, "state": state})
