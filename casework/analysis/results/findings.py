"""What is known of each decided attempt at an analysis task, loaded in a fixed number of queries.

An attempt has marks, such as `wrong_refusal`. Tables count them and links list them, so the two always agree.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max
from django.http import QueryDict

from casework.analysis.results.failures import KINDS, OTHERS, failure_kind
from casework.checks import Result
from casework.grading.grades import latest_grades, results_of
from casework.models import Key, Step, Submission
from casework.results import figures
from casework.results.attempts import Listing
from casework.results.figures import Outcome, in_words
from casework.results.selection import Selection
from civi.grouping import grouped
from civi.packing import unpack

_Json = dict[str, Any]
FACTS = ("capability", "city", "framing", "outcome", "difficulty")
MARKS = {
    "answerable": "Gave an outcome for a task that can be answered",
    "wrong_refusal": "Refused a task that can be answered",
    "unanswerable": "Gave an outcome for a task that needs a refusal",
    "missed_refusal": "Answered a task that needs a refusal",
    "no_outcome": "Gave no outcome",
    "framed": "Contracts decided in several framings",
    "same_verdict": "Contracts passed in every framing, or in none",
    "outcomes_given": "Contracts given an outcome in each of several framings",
    "same_outcome": "Contracts given one outcome in every framing",
    "all_framings": "Contracts passed in every framing",
    "some_framings": "Contracts passed in some framings only",
    "no_framing": "Contracts passed in no framing",
    "traced": "Submissions whose figures were traced",
    "untraced_result": "A figure of the result has no tool result behind it",
    "untraced_brief": "A figure of the brief has no tool result behind it",
    "untraced_pass": "Passed, with a figure that has no tool result behind it",
    **{name: f"Failure: {in_words(name).lower()}" for name in KINDS | OTHERS},
}
_PROSE = ("finding", "evidence", "limitations")


@dataclass
class Finding:
    given: str = ""
    """The outcome that it handed in."""
    supported: dict[str, list[bool]] = field(default_factory=dict)
    """Whether each figure was traced, under `result` and `brief`."""
    marks: set[str] = field(default_factory=set)


def facts_of(selection: Selection) -> dict[str, _Json]:
    """Each case's facts, by the case's code."""
    keys = Key.objects.filter(case__releases=selection.release, case__kind=selection.kind)
    return {code: {} for code in selection.cases} | dict(keys.values_list("case__code", "facts"))


def findings_of(selection: Selection) -> dict[int | None, Finding]:
    """Each attempt's finding, by the attempt's id, for hidden runs too."""
    runs, facts = selection.runs + selection.hidden_runs, selection.loaded(facts_of)
    grades = latest_grades(Submission.objects.filter(attempt__run__in=runs)).select_related("submission")
    checks = {
        grade.submission.attempt_id: results_of(grade)
        for grade in grades.only("outcomes", "packed_details", "submission__attempt")
    }
    last = Step.objects.filter(attempt__run__in=runs).values("attempt").annotate(last=Max("pk")).values("last")
    ends = Step.objects.filter(pk__in=last).values_list("attempt", "packed")
    traces = {attempt: unpack(packed).get("notes", {}).get("figures") for attempt, packed in ends.iterator(500)}
    findings = {}
    for run in runs:
        decided = figures.decided(selection.outcomes(run))
        for one in decided:
            findings[one.attempt] = _finding(one, checks[one.attempt], facts[one.code], traces.get(one.attempt or 0))
        for own in grouped(decided, lambda outcome: outcome.family).values():
            marks = set(_framing_marks(own, [findings[one.attempt].given for one in own]))
            for one in own:
                findings[one.attempt].marks |= marks
    return findings


def _finding(outcome: Outcome, checks: list[Result], facts: _Json, traced: list[_Json] | None) -> Finding:
    submitted = next((check.submitted for check in checks if check.id == "result"), None)
    found = Finding(submitted.get("outcome", "") if submitted else "")
    if not found.given:
        found.marks.add("no_outcome")
    elif facts.get("outcome") == "refusal":
        found.marks |= {"unanswerable", *["missed_refusal"] * (found.given != "refusal")}
    else:
        found.marks |= {"answerable", *["wrong_refusal"] * (found.given == "refusal")}
    if not outcome.passed:
        found.marks.add(failure_kind(checks, facts.get("constraints", {}), traced))
    if found.given and traced is not None:
        parts = grouped(traced, lambda figure: "brief" if figure["field"] in _PROSE else "result")
        found.supported = {part: [bool(figure["support"]) for figure in own] for part, own in parts.items()}
        untraced = [f"untraced_{part}" for part, own in found.supported.items() if not all(own)]
        found.marks |= {"traced", *untraced, *["untraced_pass"] * bool(untraced and outcome.passed)}
    return found


def _framing_marks(outcomes: list[Outcome], given: list[str]) -> Iterator[str]:
    if len(outcomes) > 1:
        passed = {outcome.passed for outcome in outcomes}
        yield from ["framed", "some_framings" if len(passed) > 1 else "all_framings" if any(passed) else "no_framing"]
        yield from ["same_verdict"] * (len(passed) == 1)
        if all(given):
            yield from ["outcomes_given", *["same_outcome"] * (len(set(given)) == 1)]


def marked(selection: Selection, outcomes: Iterable[Outcome], mark: str) -> list[Outcome]:
    findings = selection.loaded(findings_of)
    return [one for one in outcomes if one.attempt in findings and mark in findings[one.attempt].marks]


def narrow(selection: Selection, query: QueryDict, listing: Listing) -> Listing:
    """The listing filtered by any of `FACTS`, and by a `mark`."""
    rows, conditions = listing.rows, list(listing.conditions)
    for name in FACTS:
        if name in query:
            facts = selection.loaded(facts_of)
            rows = [row for row in rows if str(facts[row[1].code].get(name, "")) == query[name]]
            conditions.append(f"{name.capitalize()}: {label_of(name, str(query[name]))}")
    if (mark := query.get("mark", "")) in MARKS:
        rows = [row for row in rows if marked(selection, [row[1]], mark)]
        conditions.append(MARKS[mark])
    return Listing(rows, conditions, private=conditions != listing.conditions)


def label_of(fact: str, value: str) -> str:
    return (value if fact == "city" else in_words(value)) or "None given"
