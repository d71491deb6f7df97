"""Entries, notes and warnings that several exhibits share."""

from collections.abc import Sequence
from typing import Any

from casework.results import figures
from casework.results.figures import DECIDED, Outcome
from casework.results.selection import Selection, Setup
from civi.exhibits.entries import Entry, Rows, proportion
from civi.exhibits.exhibit import with_advice
from civi.formatting import percent, percent_range
from civi.grouping import grouped
from civi.text import counted

NOTHING_DECIDED = "No attempt has passed or failed here yet. Run a model, or finish the open reviews."
ONLY_BUILT_IN = "The only models here are built-in agents. They are reference points, and no finding rests on them."
AXIS = "Pass rate, with 95% interval"
DENOMINATOR = "A pass rate is passed ÷ (passed + failed + incomplete). Awaiting review and unscored are left out."
_FEW_FAMILIES = 5
_ROWS_ON_A_PAGE = 100


def intervals(selection: Selection) -> str:
    if selection.kind == figures.BOOTSTRAPPED:
        return "Intervals are 95%, from a seeded bootstrap by contract, or by Wilson’s formula where all are alike."
    return "Intervals are 95%, clustered by family."


def of_setup(selection: Selection, setup: Setup) -> Entry:
    notes = ["built in"] * setup.built_in + [f"{len(setup.runs)} repeats pooled"] * (len(setup.runs) > 1)
    if (done := len(setup.decided_cases)) < len(selection.cases):
        notes.append(f"{done:,} of {len(selection.cases):,} cases decided")
    return Entry(setup.name, url=selection.attempts_url(setup), note=", ".join(notes))


def of_pass_rate(selection: Selection, outcomes: Sequence[Outcome], *setups: Setup, **filters: Any) -> Entry:
    rate, possible = figures.pass_rate(outcomes), figures.possible_range(outcomes)
    extras = {}
    if possible:
        extras["if open reviews fail"] = Entry(possible.low, lambda _: f"{percent_range(possible)} once reviewed")
        extras["if open reviews pass"] = Entry(possible.high, lambda _: "")
    url = selection.attempts_url(*setups, **{"status": DECIDED} | filters) if rate.n else ""
    return Entry(rate.value, percent, figures.pass_interval(outcomes), rate.n, url, extras=extras)


def of_mean_score(selection: Selection, outcomes: Sequence[Outcome], *setups: Setup, **filters: Any) -> Entry:
    scores = [outcome.score for outcome in figures.decided(outcomes)]
    url = selection.attempts_url(*setups, **{"status": DECIDED} | filters) if scores else ""
    return Entry(figures.mean(scores), proportion, figures.score_interval(outcomes), url=url)


def shortened(selection: Selection, rows: Rows) -> tuple[Rows, list[str]]:
    """The rows for a page, and a note if those are not all."""
    if selection.in_full or len(rows) <= _ROWS_ON_A_PAGE:
        return rows, []
    return rows[:_ROWS_ON_A_PAGE], [f"These are the first {_ROWS_ON_A_PAGE} of {len(rows):,} rows. Downloads have all."]


def warnings(selection: Selection) -> list[str]:
    """Why any comparison of these runs may mislead."""
    found = []
    counted_in = figures.decided(outcome for setup in selection.setups for outcome in setup.outcomes)
    families = len({outcome.family for outcome in counted_in})
    one, several = selection.cluster
    if families == 1:
        found.append(
            f"All these cases are of one {one}, which cannot show how {several} differ. So there is no interval."
        )
    elif 1 < families < _FEW_FAMILIES:
        rough = "too narrow" if selection.kind == figures.BOOTSTRAPPED else "wide and approximate"
        found.append(f"These cases are of only {families} {several}, so intervals are {rough}.")
    if len({frozenset(setup.decided_cases) for setup in selection.ranked}) > 1:
        found.append("The models’ rates are not all on the same cases. The paired comparisons use only common ones.")
    keys = [{one.checks_hash for one in own} for own in grouped(counted_in, lambda one: one.code).values()]
    if mixed := sum(len(hashes) > 1 for hashes in keys):
        warning = f"Attempts at {counted(mixed, 'case')} were graded by different checks."
        found.append(with_advice(warning, "regrade them"))
    if keyless := keys.count({""}):
        found.append(f"{counted(keyless, 'case has', 'cases have')} no key. Only incomplete attempts at those count.")
    return found


def pooled(selection: Selection) -> list[str]:
    """A note for a table that has models as its columns."""
    repeated = [f"{setup.name} ({len(setup.runs)})" for setup in selection.setups if len(setup.runs) > 1]
    return [f"Repeats are pooled for {', '.join(repeated)}."] if repeated else []


def no_finding(selection: Selection) -> str:
    only_built_in = not selection.ranked and any(setup.decided_cases for setup in selection.setups)
    return ONLY_BUILT_IN if only_built_in else NOTHING_DECIDED
