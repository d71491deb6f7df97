"""The page that builds the library's cases."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from casework.office.library import building
from casework.office.library.adding import start_library
from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role


def _families() -> list[tuple[str, str]]:
    families = {name: building.find_family(name) for name in building.family_names()}
    return sorted(((name, f"{one.function}: {one.title}") for name, one in families.items()), key=lambda pair: pair[1])


class _LibraryForm(forms.Form):
    families = forms.MultipleChoiceField(
        choices=_families,
        initial=building.family_names,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one family."},
    )
    variants = forms.IntegerField(
        label="Cases of each family",
        min_value=1,
        max_value=building.MOST_VARIANTS,
        initial=building.DEFAULT_VARIANTS,
        help_text="They come in pairs of twins, which differ in one record and so in the answer.",
    )
    seed = forms.CharField(
        max_length=100,
        initial=building.DEFAULT_SEED,
        help_text="Any text. Whoever knows it can rebuild the answers, so give a private set a long one.",
    )


@study_view(Role.RESEARCHER)
def build(request: HttpRequest, member: Member) -> HttpResponse:
    form = _LibraryForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals(form):
            job = start_library(study=member.study, by=member, **form.cleaned_data)
            return redirect("job", member.study.slug, job.pk)
    return render(request, "casework/library/build.html", {"form": form})
