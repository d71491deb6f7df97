"""The tables of data analysis: breakdowns, refusals, framings, figures and failures."""

from collections.abc import Callable
from dataclasses import replace

from casework.analysis.results import measures
from casework.analysis.results.failures import KINDS, OTHERS
from casework.analysis.results.findings import label_of, marked
from casework.analysis.results.measures import of_estimate
from casework.results import figures
from casework.results.exhibits import cells
from casework.results.figures import Outcome, in_words
from casework.results.selection import Selection, Setup
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_count
from civi.exhibits.exhibit import Exhibit
from civi.formatting import percent
from civi.text import counted

_Row = list[Entry]
_CAUTIONS = {
    "city": "Cities differ in the capabilities that their files allow, so a gap may be one between capabilities.",
    "framing": "Each framing has other contracts. Consistency across framings compares like with like.",
    "difficulty": "Difficulty is the number of operations needed, and no rating by people.",
}


def _count(selection: Selection, setup: Setup, mark: str, outcomes: list[Outcome] | None = None) -> Entry:
    found = marked(selection, setup.outcomes if outcomes is None else outcomes, mark)
    return of_count(len(found), selection.attempts_url(setup, mark=mark))


def _share(selection: Selection, setup: Setup, mark: str, among: str, outcomes: list[Outcome] | None = None) -> Entry:
    estimate = measures.share_marked(selection, setup.outcomes if outcomes is None else outcomes, mark, among)
    return of_estimate(
        estimate,
        percent,
        selection.attempts_url(setup, mark=mark if estimate and estimate.value else among),
        with_n=True,
    )


def _finding(selection: Selection, rows: dict[Setup, _Row], words: Callable[[_Row], str]) -> str:
    """Of the best ranked model that has the row's first two figures."""
    for setup in selection.ranked:
        if setup in rows and all(entry.value is not None for entry in rows[setup][:3]):
            return f"{setup.name} {words(rows[setup])}"
    return "No ranked model has these figures." if selection.ranked else cells.no_finding(selection)


def _deciding(selection: Selection) -> list[Setup]:
    return [setup for setup in selection.setups if setup.decided_cases]


def breakdown(fact: str, selection: Selection) -> Exhibit:
    title, setups, rows = f"By {fact}", _deciding(selection), []
    if not setups:
        return Exhibit(title, cells.NOTHING_DECIDED)
    for value, codes in measures.tasks_by(selection, fact).items():
        only, contracts = {fact: value}, len({selection.cases[code].family for code in codes})
        size = f"{counted(len(codes), 'task')}, {counted(contracts, 'contract')}"
        name = Entry(label_of(fact, value), url=selection.attempts_url(**only), note=size)
        rows += [
            [
                name,
                Entry("Mean score"),
                *(cells.of_mean_score(selection, one.on(codes), one, **only) for one in setups),
            ],
            [
                replace(name, note=""),
                Entry("Pass rate"),
                *(cells.of_pass_rate(selection, one.on(codes), one, **only) for one in setups),
            ],
        ]
    finding = cells.ONLY_BUILT_IN
    if selection.ranked:
        scored = sorted((row for row in rows[::2] if row[2].number is not None), key=lambda row: row[2].number or 0)
        low, high = (f"{row[2].text} ({row[0].text})" for row in (scored[0], scored[-1]))
        spread = (
            f"runs from {low} to {high}"
            if scored[0][2].text != scored[-1][2].text
            else f"is {scored[0][2].text} throughout"
        )
        finding = f"By {fact}, the mean score of {setups[0].name} {spread}."
    notes = [f"{cells.intervals(selection)} An incomplete attempt scores 0.", *cells.pooled(selection)]
    notes += [_CAUTIONS[fact]] if fact in _CAUTIONS else []
    return Exhibit(title, finding, [fact.capitalize(), "Measure", *(one.name for one in setups)], rows, notes=notes)


def refusals(selection: Selection) -> Exhibit:
    title = "Wrong and missed refusals"
    rows = {
        setup: [
            cells.of_setup(selection, setup),
            _share(selection, setup, "wrong_refusal", "answerable"),
            _share(selection, setup, "missed_refusal", "unanswerable"),
            _count(selection, setup, "no_outcome"),
        ]
        for setup in _deciding(selection)
    }
    if not rows:
        return Exhibit(title, cells.NOTHING_DECIDED)
    return Exhibit(
        title,
        _finding(
            selection,
            rows,
            lambda row: (
                f"refused {row[1].text} of answerable tasks, and answered {row[2].text} of those that need a refusal."
            ),
        ),
        ["Model", "Wrong refusals", "Missed refusals", "No outcome"],
        list(rows.values()),
        chart=dots(list(rows.values()), {"Wrong refusals": 1, "Missed refusals": 2}, "Share, with 95% interval"),
        notes=[
            "Wrong refusals are of the direct and qualified tasks, and missed ones of the tasks that need a refusal. "
            "Attempts that handed in no outcome are in neither. A refusal that is not missed may still fail.",
            cells.intervals(selection),
        ],
    )


def framings(selection: Selection) -> Exhibit:
    title = "Consistency across framings"
    rows = {
        setup: [
            cells.of_setup(selection, setup),
            _share(selection, setup, "same_verdict", "framed", contracts),
            _share(selection, setup, "same_outcome", "outcomes_given", contracts),
            *(_count(selection, setup, mark, contracts) for mark in ("all_framings", "some_framings", "no_framing")),
        ]
        for setup in selection.setups
        if (contracts := measures.one_per_contract(selection, setup))
    }
    if not rows:
        return Exhibit(title, "No run has decided a contract in more than one framing yet.")
    return Exhibit(
        title,
        _finding(selection, rows, lambda row: f"got the same verdict in every framing for {row[1].text} of contracts."),
        ["Model", "Same verdict", "Same outcome", "Passed in all", "Passed in some", "Passed in none"],
        list(rows.values()),
        notes=[
            "These count contracts with several decided framings, once in each repeat. Links list all their attempts.",
            "Same outcome is of the contracts for which an outcome was handed in for every framing.",
            "Failing every framing is consistent too. A model also varies by chance: its repeats show how much.",
            cells.intervals(selection),
        ],
    )


def traced_figures(selection: Selection) -> Exhibit:
    title = "Figures traced to tool results"

    def supported(setup: Setup, part: str) -> Entry:
        estimate = measures.share_supported(selection, setup, part)
        mark = f"untraced_{part}" if estimate and estimate.value < 1 else "traced"
        return of_estimate(estimate, percent, selection.attempts_url(setup, mark=mark), with_n=True)

    rows = {
        setup: [
            cells.of_setup(selection, setup),
            _count(selection, setup, "traced"),
            *(supported(setup, part) for part in ("result", "brief")),
            _count(selection, setup, "untraced_pass"),
        ]
        for setup in selection.setups
        if marked(selection, setup.outcomes, "traced")
    }
    if not rows:
        return Exhibit(title, "Nothing has been handed in by a run that has steps.")
    return Exhibit(
        title,
        _finding(selection, rows, lambda row: f"had a tool result behind {row[2].text} of the figures in its results."),
        ["Model", "Submissions", "Figures in results", "Figures in briefs", "Passed with an untraced figure"],
        list(rows.values()),
        notes=[
            "A figure is traced if a value that a tool showed rounds to it. One that the model worked out in its head "
            "is not, even if it is right, and a small number may match by chance. Shares link to the attempts with an "
            "untraced figure, if there are any.",
            cells.intervals(selection),
        ],
    )


def failures(selection: Selection) -> Exhibit:
    title, kinds = "Why attempts failed", KINDS | OTHERS
    rows = {
        setup: [
            cells.of_setup(selection, setup),
            of_count(rate.n - rate.k, selection.attempts_url(setup, status=["failed", "incomplete"])),
            *(_count(selection, setup, kind) for kind in kinds),
        ]
        for setup in selection.setups
        if (rate := figures.pass_rate(setup.outcomes)).n
    }
    if not rows:
        return Exhibit(title, cells.NOTHING_DECIDED)

    def commonest(row: _Row) -> str:
        count, kind = max(zip((entry.number or 0 for entry in row[2:]), kinds, strict=True))
        said = f"did not pass {counted(int(row[1].number or 0), 'attempt')}"
        return (
            f"{said}. No kind is more common than “{in_words(kind).lower()}”, with {count:,}."
            if count
            else "passed every decided attempt."
        )

    notes = [
        "Each failure has one kind, by fixed rules: the outcome is looked at first, then the figures, then the brief.",
        *(f"{in_words(kind)}: {meaning[0].lower()}{meaning[1:]}" for kind, meaning in kinds.items()),
    ]
    columns = ["Model", "Not passed", *map(in_words, kinds)]
    return Exhibit(title, _finding(selection, rows, commonest), columns, list(rows.values()), notes=notes)
