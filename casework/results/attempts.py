"""The attempts behind a number, from the filters in its link."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from django.http import QueryDict

from casework.grading.grades import latest_grades
from casework.models import CaseRun, Submission
from casework.results.figures import STATUSES, Outcome, case_rates, decided_every_time
from casework.results.selection import Selection
from civi.parameters import ids_in

_REPEATS: dict[str, tuple[Callable[[list[bool]], bool], str]] = {
    "decided": (bool, "Cases decided in every repeat"),
    "all": (all, "Cases passed in every repeat"),
    "any": (any, "Cases passed in at least one repeat"),
}


@dataclass(frozen=True)
class Listing:
    rows: list[tuple[CaseRun, Outcome]]
    conditions: list[str]
    """The filters other than run and status, in words."""
    private: bool = False
    """Whether being listed tells something of a case's key."""


FILTERS: dict[str, Callable[[Selection, QueryDict, Listing], Listing]] = {}
"""A kind of case's own filters, which narrow a listing further."""


def list_attempts(selection: Selection, query: QueryDict) -> Listing:
    """`run` and `status` may be repeated. `check` goes with `result`, and `first` and `second` with `ahead`."""
    wanted, statuses = ids_in(query.getlist("run")), set(query.getlist("status")) & set(STATUSES)
    runs = [run for run in selection.runs + selection.hidden_runs if run.pk in wanted] if wanted else selection.runs
    rows = [(run, outcome) for run in runs for outcome in selection.outcomes(run)]
    codes, conditions = set(selection.cases), []
    for name, attribute in {"case": "code", "family": "family", "function": "function"}.items():
        if name in query:
            codes &= {code for code, case in selection.cases.items() if getattr(case, attribute) == query[name]}
            conditions.append(
                f"{(selection.cluster[0] if name == 'family' else name).capitalize()}: {query[name] or 'none'}"
            )
    if repeats := _REPEATS.get(query.get("repeats", "")):
        every_time = decided_every_time(outcome for _, outcome in rows)
        codes &= {code for code, own in every_time.items() if repeats[0]([outcome.passed for outcome in own])}
        conditions.append(repeats[1])
    by_run = {str(pk): setup for setup in selection.setups for pk in setup.ids}
    if (first := by_run.get(query.get("first", ""))) and (second := by_run.get(query.get("second", ""))):
        ours, theirs, ahead = case_rates(first.outcomes), case_rates(second.outcomes), "ahead" in query
        codes &= {code for code in ours.keys() & theirs if not ahead or ours[code] > theirs[code]}
        conditions.append(f"Cases where {first.name} {'did better than' if ahead else 'is paired with'} {second.name}")
    if (check := query.get("check")) is not None:
        passed = query.get("result") == "passed"
        rows = [row for row in rows if any(name == check and did is passed for name, _, did in row[1].checks)]
        conditions.append(f"The check “{check}” {'passed' if passed else 'failed'}")
    kept = [(run, one) for run, one in rows if one.code in codes and (not statuses or one.status in statuses)]
    listing = Listing(sorted(kept, key=lambda row: row[1].code), conditions)
    return FILTERS[selection.kind](selection, query, listing) if selection.kind in FILTERS else listing


def reasons(outcomes: Collection[Outcome]) -> list[str]:
    """For each, why no list of failed checks explains its status, or "". A grade's own words may quote the key."""
    grades = latest_grades(Submission.objects.filter(attempt__in=[one.attempt for one in outcomes if one.attempt]))
    fields = ("submission__attempt", "submission__ending", "key", "problem")
    graded = {attempt: rest for attempt, *rest in grades.values_list(*fields)}

    def reason(outcome: Outcome) -> str:
        if outcome.attempt not in graded:
            return "Not graded yet" if outcome.finished else "Not finished"
        ending, key, problem = graded[outcome.attempt]
        if outcome.status == "incomplete":
            return Submission.Ending(ending).label
        if outcome.status == "unscored":
            return "The checks gave no verdict" if key else "The case has no key"
        return "The submission is malformed" if problem and outcome.status == "failed" else ""

    return list(map(reason, outcomes))
