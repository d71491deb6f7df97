"""Warnings that go with a figure, and the list of runs that it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from civi.exhibits.entries import Entry
from civi.exhibits.exhibit import Exhibit, with_advice
from civi.exhibits.phrases import listed
from civi.formatting import percent
from civi.text import counted
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.arise import Mode
from evaluation.measures.facts import Array, RunFacts
from evaluation.measures.metrics import barely_started, pages_in, tally, too_many_unread, well_diagnosed
from evaluation.results import run_groups
from evaluation.results.scope import Scope

FEW_PAGES = 10
_LOW_AGREEMENT = 0.8
THRESHOLD = "a run needs half of its questions scored, and either 30 answers or a tenth of the release"


def unread(run: RunFacts, within: Array, mark: str = "unread", among: str = "scored") -> str:
    some, replies = tally([run], within, mark), tally([run], within, among)
    return f"{some:,} of {counted(replies, 'reply', 'replies')} unread" if too_many_unread(some, replies) else ""


def over_pages(entry: Entry, scope: Scope, runs: Sequence[RunFacts], within: Array) -> Entry:
    """The entry, marked if its interval rests on few pages. Where the whole view does, one warning covers them all."""
    if not entry.interval or scope.pages < FEW_PAGES:
        return entry
    pages = pages_in(scope.questions, within & reduce(or_, (run["scored"] for run in runs)))
    return replace(entry, warning=f"only {counted(pages, 'page')}") if pages < FEW_PAGES else entry


def on_figures(made: Exhibit, scope: Scope) -> Iterator[str]:
    """What may make any exhibit's figures mislead."""
    if scope.stale_warning and made.rows:
        yield scope.stale_warning
    if runs := [
        f"{run.name}, {run.run.condition} ({words})" for run in made.runs if (words := unread(run, scope.mask))
    ]:
        warning = f"Over 2% of replies are unread, and so count as wrong: {listed(runs)}."
        yield with_advice(warning, "check them or set an extractor")
    if len(judges := scope.judges_of(made.runs)) > 1:
        names = listed(one.judge for one in judges)
        warning = f"These runs have different judges ({names}), so a gap may be the judges’."
        yield with_advice(warning, "give them all one judge")
    for one in judges:
        if (agreed := one.same_grade.value) is None:
            yield f"People have not audited the judge {one.judge}, so it is not known how far its grades hold."
        elif agreed < _LOW_AGREEMENT:
            yield f"The judge {one.judge} agrees with people on only {percent(agreed)} of the audited replies."
    if own := dict.fromkeys(run.run.model for run in made.runs if run.run.model == run.run.judge):
        yield f"Graded its own replies, and may favour them: {listed(own)}."
    entries = [entry for row in [*made.rows, *made.totals] for entry in row if entry.interval]
    if entries and scope.pages < FEW_PAGES:
        yield f"These intervals rest on only {counted(scope.pages, 'source page')}, which is too few to trust them."
    elif any(entry.warning for entry in entries):
        yield f"Some intervals rest on fewer than {FEW_PAGES} source pages, too few to trust. Charts mark them with †."


def on_diagnoses(made: Exhibit, scope: Scope) -> Iterator[str]:
    runs = [
        f"{run.name} ({words})"
        for run in made.runs
        if (words := unread(run, scope.mask, "injected_unread", "diagnosed"))
    ]
    if runs:
        yield f"Over 2% of replies with the source are unread, and so count as comprehension failures: {listed(runs)}."
    if silent := [
        run.name
        for run in scope.agentic
        if run not in scope.diagnosed_models and tally([run], scope.mask, Mode.UNATTRIBUTED)
    ]:
        yield f"Not in pooled figures or means, and with searches that are not fully reported: {listed(silent)}."
    enough = well_diagnosed(scope.diagnosed_models, scope.mask)
    if few := [
        run.name for run in scope.diagnosed_models if run not in enough and tally([run], scope.mask, "diagnosed")
    ]:
        yield f"Left out of means over models, with under 30 and under half of their failures diagnosed: {listed(few)}."


def on_pooling(scope: Scope, condition: str) -> Iterator[str]:
    """Which of a condition's runs its means and findings use."""
    runs = [run for run in run_groups.fullest(scope.runs_in(condition)) if tally([run], scope.mask, "scored")]
    used = list(filter(scope.counts, runs))
    if used and used[0].run.model in BUILTIN_AGENTS:
        yield "These findings are about built-in agents, which follow simple rules. They say nothing about any model."
    if used and barely_started(used[0], scope.mask):
        yield f"These findings are provisional, as every run is barely started: {THRESHOLD}."
    others = [run for run in runs if run not in used]
    built_in = [run.name for run in others if not barely_started(run, scope.mask)]
    barely = [run.name for run in others if barely_started(run, scope.mask)]
    groups = {"built in": built_in, f"barely started: {THRESHOLD}": barely}
    if parts := [f"{listed(names)} ({reason})" for reason, names in groups.items() if names]:
        yield f"Left out of means, ranks and findings: {'; '.join(parts)}."
