"""The tables of what the memory gains, and what it costs."""

from collections.abc import Callable

from casework.analysis.results import measures
from casework.analysis.results.measures import MemoryPair, of_estimate
from casework.results.exhibits import cells
from casework.results.figures import DECIDED
from casework.results.selection import Selection
from casework.running.settings import MEMORY_LABELS
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_count, proportion
from civi.exhibits.exhibit import Exhibit
from civi.formatting import money, points
from civi.text import counted

_GAIN_AXIS = "Mean score with the memory minus without, with 95% interval"
_NO_PAIR = "This needs a model that has run with and without the memory, with the same settings, on the same tasks."


def _signed(places: int) -> Callable[[float], str]:
    return lambda value: f"{value:+z,.{places}f}".replace("-", "−")


def _pair_row(selection: Selection, pair: MemoryPair) -> tuple[Entry, list[str]]:
    """Its name, and the links to the common tasks' attempts: without the memory, with it, and both."""
    sides = pair.without, pair.with_memory
    common = {"first": pair.with_memory.ids[0], "second": pair.without.ids[0], "status": DECIDED}
    urls = [selection.attempts_url(*own, **common) for own in (sides[:1], sides[1:], sides)]
    name = f"{pair.without.name}: {MEMORY_LABELS.get(pair.memory, pair.memory)}"
    return Entry(name, url=urls[2], note="built in" * pair.without.built_in), urls


def memory_gain(selection: Selection) -> Exhibit:
    title, rows, of_models = "The memory’s gain", [], []
    for pair in measures.memory_pairs(selection):
        (name, (without, with_memory, both)), score = _pair_row(selection, pair), pair.paired("score")
        rows.append(
            [
                name,
                of_count(score.gain and score.gain.n, both),
                of_estimate(score.without, proportion, without),
                of_estimate(score.with_memory, proportion, with_memory),
                of_estimate(score.gain, _signed(3), both),
                of_estimate(pair.paired("passed").gain, points, both),
                of_estimate(pair.paired("tokens").gain, _signed(0), both),
            ]
        )
        if pair.memory == "tsm" and not pair.without.built_in:
            of_models.append(rows[-1][4].interval)
    if not rows:
        return Exhibit(title, _NO_PAIR)
    above, below = (
        sum(bool(one and test(one)) for one in of_models) for test in (lambda i: i.low > 0, lambda i: i.high < 0)
    )
    finding = f"TSM’s gain in mean score has an interval above zero for {above} of {counted(len(of_models), 'model')}"
    finding += f", and below zero for {below}." if below else "."
    columns = ["Model and memory", "Common tasks", "Mean score without", "Mean score with", "Gain in mean score"]
    return Exhibit(
        title,
        finding if of_models else "No model has run both without a memory and with all of TSM.",
        [*columns, "Gain in pass rate (points)", "Extra tokens per task"],
        rows,
        chart=dots([[row[0], row[4]] for row in rows], {"Gain": 1}, _GAIN_AXIS, ("", Entry(0, _signed(3)))),
        notes=[
            "Each row is on the tasks that both runs have decided. A repeated task counts once, at its mean.",
            f"{cells.intervals(selection)} They are not corrected for the number of rows.",
        ],
    )


def memory_cost(selection: Selection) -> Exhibit:
    title, rows = "The memory’s cost", []
    for pair in measures.memory_pairs(selection):
        (name, (without, with_memory, both)), tokens = _pair_row(selection, pair), pair.paired("tokens")
        cost = pair.paired("cost")
        rows.append(
            [
                name,
                of_estimate(tokens.without, _whole, without),
                of_estimate(tokens.with_memory, _whole, with_memory),
                of_estimate(tokens.gain, _signed(0), both, with_n=True),
                of_estimate(pair.paired("tool_calls").gain, _signed(1), both),
                of_estimate(cost.without, money, without),
                of_estimate(cost.with_memory, money, with_memory),
            ]
        )
    if not rows:
        return Exhibit(title, _NO_PAIR)
    finding = "No model’s tokens are known both with and without a memory."
    if known := [row for row in rows if row[1].number]:
        most = max(known, key=lambda row: row[3].number or 0)
        finding = f"The largest change is {most[3].text} tokens a task, from {most[1].text}, for {most[0].text}."
    columns = ["Model and memory", "Tokens without", "Tokens with", "Extra tokens", "Extra tool calls"]
    note = "Each is a mean per common task. Tokens are input and output, as providers reported them, cached or not."
    return Exhibit(
        title, finding, [*columns, "Cost without", "Cost with"], rows, notes=[note, cells.intervals(selection)]
    )


def _whole(value: float) -> str:
    return f"{value:,.0f}"
