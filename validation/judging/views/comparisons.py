"""Agreement, and the pairs of verdicts behind it. Both read only questions that both validators have handed in."""

from typing import Any

from django import forms
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from civi.access import study_view
from civi.models import Member, Role, Study
from civi.parameters import page_of
from curation.grid import cells_in_order
from validation.downloads import csv_download
from validation.judging import agreement
from validation.judging.agreement import SIDES, Figures, Pairs
from validation.judging.assigning import sync_assignments
from validation.judging.blinding import open_verdicts
from validation.judging.criteria import DEFINITIONS
from validation.models import CRITERIA, Form
from validation.outcomes import FIRST_PASS

READERS = (Role.VALIDATOR, Role.RESEARCHER)
PER_PAGE = 20
OUTCOMES = {
    "split": "One flagged",
    "both": "Both flagged",
    "flagged": "Either flagged",
    "accepted": "Both accepted",
    "all": "Any",
}


def _breakdowns(study: Study, pairs: list[Pairs]) -> dict[str, list[Figures]]:
    by_form = agreement.per_form(pairs)
    return {
        **({"Form": by_form} if len(by_form) > 1 else {}),
        "Criterion": [
            Figures(one.label, agreement.table_of(pairs, one.name), {"criterion": one.name}) for one in DEFINITIONS
        ],
        "Pair of validators": agreement.per_pair(pairs),
        "Cell": agreement.per_cell(study, pairs),
        "Date": agreement.over_time(pairs),
    }


@study_view(*READERS)
def agreement_page(request: HttpRequest, member: Member) -> HttpResponse:
    pairs = agreement.first_pass(member.study)
    roster = sync_assignments(member.study)
    people = agreement.habits(member.study, pairs)
    context = {
        "overall": Figures("All", agreement.table_of(pairs), {}),
        "breakdowns": _breakdowns(member.study, pairs),
        "habits": people,
        "sides": [one.validator for one in people] if len(people) == 2 else ["First by name", "Second by name"],
        "awaiting": roster.questions - roster.decided,
    }
    return render(request, "judging/agreement.html", context)


@study_view(*READERS)
def agreement_file(request: HttpRequest, member: Member) -> HttpResponse:
    pairs = agreement.first_pass(member.study)
    breakdowns = {"Overall": [Figures("All", agreement.table_of(pairs), {})]} | _breakdowns(member.study, pairs)
    rows = [_file_row(by, figures) for by, group in breakdowns.items() for figures in group]
    return csv_download("agreement", list(rows[0]), [list(row.values()) for row in rows])


def _file_row(by: str, figures: Figures) -> dict[str, object]:
    agreed = figures.agreed
    row: dict[str, object] = {"by": by, "group": figures.label, "n": agreed.n}
    counts = [*figures.table[0], *figures.table[1]]
    row.update(zip(["both_accept", "second_flags", "first_flags", "both_flag"], counts, strict=True))
    for name, value, interval in [
        ("raw_agreement", agreed.raw.value, agreed.raw.interval),
        ("retained", figures.retained, figures.retained_interval),
        ("kappa", agreed.kappa.value, agreed.kappa.interval),
        ("ac1", agreed.ac1.value, agreed.ac1.interval),
        ("alpha", agreed.alpha.value, agreed.alpha.interval),
    ]:
        low, high = interval or (None, None)
        row.update({name: value, f"{name}_low": low, f"{name}_high": high})
    return row


class ComparisonFilters(forms.Form):
    """A value that makes no sense is left out, and the rest still apply."""

    outcome = forms.ChoiceField(choices=list(OUTCOMES.items()), required=False)
    criterion = forms.ChoiceField(
        choices=[("", "Any"), *((one.name, one.label) for one in DEFINITIONS)], required=False
    )
    cell = forms.TypedChoiceField(coerce=int, required=False)
    revisions = forms.ChoiceField(
        choices=[("", "All"), ("first", "First pass"), ("latest", "Not yet repaired")], required=False
    )
    validator = forms.TypedMultipleChoiceField(coerce=int, required=False, widget=forms.MultipleHiddenInput)
    flagged_by = forms.TypedChoiceField(coerce=int, required=False, widget=forms.HiddenInput)
    form = forms.ChoiceField(choices=Form.choices, required=False, widget=forms.HiddenInput)
    since = forms.DateField(required=False, widget=forms.HiddenInput)
    until = forms.DateField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        cells = cells_in_order(study)
        self.names = dict(study.members.values_list("pk", "name"))
        self.fields["cell"].choices = [("", "Any"), *((cell.pk, str(cell)) for cell in cells)]  # type: ignore[attr-defined]
        for name in ("validator", "flagged_by"):
            self.fields[name].choices = list(self.names.items())  # type: ignore[attr-defined]
        self.is_valid()

    def narrow(self, questions: QuerySet[Any]) -> QuerySet[Any]:
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        criteria = [chosen["criterion"]] if "criterion" in chosen else CRITERIA
        one, two = (Q(*(Q((f"{side}__{name}", False)) for name in criteria), _connector=Q.OR) for side in SIDES)
        passed = Q(*(Q((f"{side}__{name}", True)) for side in SIDES for name in criteria))
        outcomes = {"split": one ^ two, "both": one & two, "flagged": one | two, "accepted": passed, "all": Q()}
        wanted = outcomes[chosen.get("outcome", "split")]
        wanted &= {"first": FIRST_PASS, "latest": Q(revised_by=None)}.get(chosen.get("revisions", ""), Q())
        for name, lookup in {"cell": "cell", "form": "form", "since": "day__gte", "until": "day__lte"}.items():
            if name in chosen:
                wanted &= Q((lookup, str(chosen[name])))
        for validator in set(chosen.get("validator", [])):
            wanted &= Q(one__validator=validator) | Q(two__validator=validator)
        if flagger := chosen.get("flagged_by"):
            wanted &= (one & Q(one__validator=flagger)) | (two & Q(two__validator=flagger))
        return questions.filter(wanted)


@study_view(*READERS)
def disagreements(request: HttpRequest, member: Member) -> HttpResponse:
    filters = ComparisonFilters(request.GET, member.study)
    verdicts = open_verdicts(member.study).select_related("validator").order_by("validator__name", "validator")
    questions = (
        filters.narrow(agreement.compared_questions(member.study))
        .select_related("revised_by", "jurisdiction__parent__parent")
        .prefetch_related(Prefetch("verdicts", verdicts))
        .order_by("cell", "page", "pk")
    )
    context = {
        "filters": filters,
        "validators": [filters.names[pk] for pk in filters.cleaned_data.get("validator", [])],
        "flagger": filters.names.get(filters.cleaned_data.get("flagged_by", 0)),
        "page": page_of(request, questions, PER_PAGE),
    }
    return render(request, "judging/disagreements.html", context)
