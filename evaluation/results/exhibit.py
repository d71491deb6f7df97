"""How exhibits name a run."""

from civi.exhibits.entries import Entry
from evaluation.measures.facts import RunFacts
from evaluation.measures.metrics import count
from evaluation.results._warnings import unread
from evaluation.results.scope import Scope


def of_run(scope: Scope, run: RunFacts) -> Entry:
    """A run's name and date, marked if it has not answered all the questions in view, or has many unread replies."""
    scored, unscored = count(run["scored"] & scope.mask), count(run["unscored"] & scope.mask)
    note = f"partial: {scored:,} of {count(scope.mask):,} scored" if scored < count(scope.mask) else ""
    note += f", {unscored:,} unscored" if unscored else ""
    dated = {"started": Entry(run.run.started_on)}
    return Entry(run.name, url=scope.answers([run]), note=note, extras=dated, warning=unread(run, scope.mask))


def full_name(run: RunFacts) -> str:
    return f"{run.name} [{run.run.condition}]"
