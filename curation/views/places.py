"""One place: its name, parent and levels, and merging or removing it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi.access import study_view
from civi.forms import confirm_made_up, refusals
from civi.models import Member, Role
from civi.stale import PageState
from civi.strata import Level
from curation import place_changes
from curation.geography import country_code, is_unknown_state, name_key
from curation.jurisdictions import place_tree
from curation.levels import MAX_LEVEL_NAME
from curation.models import Jurisdiction


def _choice(label: str, places: list[Jurisdiction], **options: Any) -> forms.TypedChoiceField:
    by_id = {str(place.pk): place for place in places}
    choices = sorted(((pk, str(place.location)) for pk, place in by_id.items()), key=lambda pair: name_key(pair[1]))
    return forms.TypedChoiceField(label=label, choices=[("", "Choose…"), *choices], coerce=by_id.get, **options)


class _DetailsForm(forms.Form):
    name = forms.CharField(max_length=place_changes.MAX_NAME, help_text="Files may go on using the former name.")

    def __init__(self, data: Any, place: Jurisdiction, others: list[Jurisdiction]) -> None:
        super().__init__(data, initial=self.shown(place))
        self._place = place
        if place.parent:
            parents = [other for other in others if place_changes.may_lie_in(place, other)]
            hint = "The sites of every place above it count as official for its questions."
            self.fields["parent"] = _choice("Lies in", parents, help_text=hint)
            return
        for level, label in zip(Level.values, ("top", "middle", "lowest"), strict=True):
            self.fields[level] = forms.CharField(label=f"Name of the {label} level", max_length=MAX_LEVEL_NAME)
        self.fields["levels"] = forms.MultipleChoiceField(
            label="Levels in the grid",
            choices=[(level, place.level_name(level)) for level in Level.values],
            widget=forms.CheckboxSelectMultiple,
            help_text="A level can be switched off while its cells are empty.",
            error_messages={"required": "Keep at least one level, or remove the country."},
        )

    @staticmethod
    def shown(place: Jurisdiction) -> dict[str, Any]:
        if place.parent_id:
            return {"name": place.title or place.name, "parent": place.parent_id}
        levels = [level for level in Level.values if level not in place.levels_off]
        return {"name": place.name, "levels": levels} | {level: place.level_name(level) for level in Level.values}

    def clean(self) -> None:
        place, name = self._place, self.cleaned_data.get("name", "")
        if place.level != Level.LOCAL and name_key(name) not in ("", place.key):
            is_made_up = is_unknown_state(place.lineage[-1].name, name) if place.parent else not country_code(name)
            confirm_made_up(self, [name] * is_made_up)

    def save(self, by: Member) -> None:
        place, given = self._place, self.cleaned_data
        if "name" in self.changed_data:
            place_changes.rename_place(place=place, name=given["name"], by=by)
        if place.parent:
            place_changes.set_parent(place=place, parent=given["parent"], by=by)
        else:
            names, off = {level: given[level] for level in Level.values}, set(Level.values) - set(given["levels"])
            place_changes.set_levels(country=place, names=names, off=off, by=by)


class _MergeForm(forms.Form):
    sure = forms.BooleanField(
        label="They are the same place. A merge cannot be undone.",
        error_messages={"required": "Tick the box to merge them."},
    )

    def __init__(self, data: Any, place: Jurisdiction, others: list[Jurisdiction]) -> None:
        same = place_changes.same_place_as(place)
        super().__init__(data, initial={"into": same and same.pk})
        self.targets = [other for other in others if place_changes.may_merge(place, other)]
        self.fields = {"into": _choice("Merge into", self.targets)} | self.fields


@study_view(Role.LEAD)
def place(request: HttpRequest, member: Member, place_id: int) -> HttpResponse:
    study, back = member.study, redirect(member.study.url("curation:places"))
    nodes = place_tree(study)
    if not (place := nodes.get(place_id)):
        raise Http404
    action, others = request.POST.get("action"), list(nodes.values())
    details = _DetailsForm(request.POST if action == "save" else None, place, others)
    merge = _MergeForm(request.POST if action == "merge" else None, place, others)
    removal = forms.Form(request.POST if action == "remove" else None)
    state = PageState(request, lambda: _DetailsForm.shown(study.jurisdictions.filter(pk=place_id).first() or place))
    if details.is_valid():
        with refusals(details), state.unchanged(details):
            details.save(by=member)
            messages.success(request, "Saved.")
            return back
    if merge.is_valid():
        with refusals(merge):
            place_changes.merge_places(place=place, into=merge.cleaned_data["into"], by=member)
            messages.success(request, f"Merged {place} into {merge.cleaned_data['into']}.")
            return back
    if removal.is_valid():
        with refusals(removal):
            place_changes.remove_place(place=place, by=member)
            messages.success(request, f"Removed {place}.")
            return back
    within = [node for node in others if place in node.lineage]
    context = {
        "place": place,
        "level_name": place.lineage[-1].level_name(place.level),
        "pages": sum(node.pages for node in within),
        "within": len(within) - 1,
        "rules": study.domain_rules.filter(jurisdiction__in=within).count(),
        **{"details": details, "merge": merge, "removal": removal, "state": state},
    }
    return render(request, "curation/place.html", context)
