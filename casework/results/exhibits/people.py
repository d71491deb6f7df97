"""People beside the models, on the cases that both worked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from casework.models import Case
from casework.results import figures
from casework.results.exhibits import cells
from casework.results.figures import STATUSES, Outcome
from casework.results.people import People, Standing
from casework.results.selection import Selection
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_count, of_points, padded
from civi.exhibits.exhibit import Exhibit, with_advice
from civi.formatting import duration, percent
from civi.text import counted

_TITLE = "People and models on the same cases"
_NOBODY = "Nobody has finished a human baseline on these cases yet."
_NOTES = [
    "A model’s row has only the cases that both it and the people have decided, and so has its difference.",
    "Each case counts once, however many people or repeats worked it. Giving up is incomplete, and not passed.",
    "The intervals are about these people: others might do better or worse.",
    "A person’s time is how long the case was open at the desk, up to 15 minutes after they last used it.",
]


def name_of(selection: Selection, group: People) -> Entry:
    url = selection.release.study.url("case-baseline:results", group.baseline.pk)
    note = f"{counted(group.count, 'person', 'people')}, {group.standing.cases:,} of {len(selection.cases):,} cases"
    return Entry(f"People: {group.baseline.name}", url=url, note=note)


def _standing(standing: Standing) -> list[Entry]:
    rate = Entry(standing.pass_rate, percent, standing.interval)
    return [of_count(standing.cases), rate, Entry(standing.seconds, duration)]


def people_and_models(selection: Selection) -> Exhibit:
    return matched(selection, selection.people)


def matched(selection: Selection, groups: Sequence[People]) -> Exhibit:
    if not groups:
        return Exhibit(_TITLE, _NOBODY, basis=selection.basis)
    columns, rows = ["Who", "Cases", "Pass rate", "Time per case", "People minus this model"], []
    for group in groups:
        rows.append(padded([name_of(selection, group), *_standing(group.standing)], len(columns)))
        for setup in selection.setups:
            match = group.match(setup.outcomes)
            notes = ["built in"] * setup.built_in + [f"beside {group.baseline.name}"] * (len(groups) > 1)
            if 0 < match.people.cases < group.standing.cases:
                notes.append(f"people have {percent(match.people.pass_rate)} on these cases")
            lead = of_points(match.lead.difference, match.lead.interval) if match.lead else of_points(None)
            name = Entry(setup.name, url=selection.attempts_url(setup), note=", ".join(notes))
            rows.append([name, *_standing(match.model), lead])
    chart = dots(rows, {"Pass rate": 2}, cells.AXIS) if any(row[2].number is not None for row in rows) else None
    finding = " ".join(_finding(selection, group) for group in groups)
    warnings = [warning for group in groups for warning in _warnings(selection, group)]
    return Exhibit(
        _TITLE,
        finding,
        columns,
        rows,
        chart=chart,
        notes=[cells.intervals(selection), *_NOTES],
        basis=selection.basis,
        warnings=warnings,
    )


def _finding(selection: Selection, group: People) -> str:
    who, standing = f"{counted(group.count, 'person', 'people')} in “{group.baseline.name}”", group.standing
    if not standing.cases:
        return f"The work of {who} has no decided grade yet."
    said = f"{who} passed {percent(standing.pass_rate)} on {counted(standing.cases, 'case')}"
    said += f", in {duration(standing.seconds)} a case." if standing.seconds else "."
    models = [(group.match(setup.outcomes).model, setup.name) for setup in selection.ranked]
    if on_all := [(model.pass_rate, name) for model, name in models if model.cases == standing.cases]:
        rate, name = max(on_all, key=lambda pair: pair[0] or 0)
        said += f" No model passed more of the same cases than {name}, with {percent(rate)}."
    return said


def _warnings(selection: Selection, group: People) -> list[str]:
    found, decided = [], figures.decided(group.outcomes)
    if group.unfinished:
        found.append(f"This leaves out {counted(group.unfinished, 'person', 'people')} who started and did not finish.")
    if group.with_ai:
        found.append(f"{counted(group.with_ai, 'person was', 'people were')} allowed AI assistants.")
    if still_open := len(group.outcomes) - len(decided):
        found.append(f"This leaves out {counted(still_open, 'submission')} still unscored or awaiting review.")
    checks = {(outcome.code, outcome.checks_hash) for outcome in decided}
    codes = {code for code, _ in checks}
    checks |= {(one.code, one.checks_hash) for setup in selection.setups for one in figures.decided(setup.on(codes))}
    if len(checks) > len(codes):
        found.append(with_advice("People and models were not all graded by the same checks.", "regrade them"))
    return [f"{group.baseline.name}: " * (len(selection.people) > 1) + warning for warning in found]


def case_by_case(cases: Sequence[Case], given: Mapping[int, int], outcomes: Sequence[Outcome]) -> Exhibit:
    """A baseline's cases, with how many people were given each."""
    rows = []
    for case in cases:
        own = [outcome for outcome in outcomes if outcome.code == case.code]
        counts, time = Counter(one.status for one in own), figures.mean(one.seconds for one in own)
        name = Entry(case.title, note=case.code * (case.code != case.title))
        numbers = [given.get(case.pk, 0), *(counts[status] for status in STATUSES)]
        rows.append([name, *map(of_count, numbers), Entry(time, duration)])
    columns = ["Case", "Given to", *(status.replace("_", " ").capitalize() for status in STATUSES), "Mean time"]
    worked = len({outcome.code for outcome in outcomes})
    return Exhibit("Case by case", f"People who finished have worked {worked:,} of {len(cases):,}.", columns, rows)


def people_report(selection: Selection) -> list[dict[str, Any]]:
    """The baselines' results as JSON, without anything that tells people apart."""
    return [
        {
            "baseline": group.baseline.name,
            "kind": selection.kind,
            "seed": group.baseline.seed,
            "participants": group.count,
            "unfinished": group.unfinished,
            **{status: sum(one.status == status for one in group.outcomes) for status in STATUSES},
            **group.standing.as_json(),
            "models": [_model_report(group, setup.name, setup.outcomes) for setup in selection.setups],
            "warnings": _warnings(selection, group),
        }
        for group in selection.people
    ]


def _model_report(group: People, name: str, outcomes: list[Outcome]) -> dict[str, Any]:
    match = group.match(outcomes)
    lead = match.lead
    return {
        "name": name,
        **match.model.as_json(),
        "people": match.people.as_json(),
        "difference": lead and lead.difference,
        "difference_ci": lead and lead.interval and list(lead.interval),
    }
