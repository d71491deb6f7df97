"""Grouping runs by set-up and by model, naming them, and choosing the one that represents each group."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from civi.grouping import grouped
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.agent.settings import SEARCH_SETTINGS, prompt_name, significant
from evaluation.measures.facts import Array, RunFacts
from evaluation.measures.metrics import barely_started
from evaluation.models import Run


def setup(run: Run) -> tuple[Hashable, ...]:
    """Runs with one set-up differ only in their questions, or are repeats."""
    settings = frozenset(
        (name, value if isinstance(value, Hashable) else str(value))
        for name, value in significant(run.settings).items()
    )
    return run.model, run.label, run.agent_digest, run.condition, run.search, run.prompt_version, run.imported, settings


def system(run: Run) -> tuple[str, ...]:
    """What is followed from label to label. Its prompt, settings and address may change on the way."""
    return run.model, run.condition, run.search


def fullest(runs: Iterable[RunFacts], key: Callable[[Run], Hashable] = setup) -> list[RunFacts]:
    """Of each group, the run with the most scored answers; then the first repeat; then the earliest.

    A run that has scored half of its own questions goes before any that has not.
    """
    return [
        min(group, key=lambda facts: (facts.unscored > facts.scored, -facts.scored, facts.run.repeat, facts.run.pk))
        for group in grouped(runs, lambda facts: key(facts.run)).values()
    ]


def counted(runs: Iterable[RunFacts], within: Array) -> list[RunFacts]:
    """The runs that means, ranks and findings use: language models that are more than barely started.

    Failing those, it is the built-in agents, and failing those the barely started runs. Kinds are never mixed.
    """
    kinds = grouped(
        runs,
        lambda facts: (
            not (facts["scored"] & within).any(),
            barely_started(facts, within),
            facts.run.model in BUILTIN_AGENTS,
        ),
    )
    return kinds[min(kinds)] if kinds else []


def one_per_model(runs: Iterable[RunFacts]) -> list[RunFacts]:
    """One run of each model, for means and pooled counts, so that a model run many times weighs no more than another.

    Of a model's labels it is the latest that has scored half of its questions.
    """
    labelled = fullest(
        runs, lambda run: (run.model, run.label, run.agent_digest, run.condition == Run.Condition.NATIVE)
    )
    return [max(group, key=_standing) for group in grouped(labelled, lambda facts: facts.run.model).values()]


def _standing(facts: RunFacts) -> tuple[Any, ...]:
    run = facts.run
    return facts.scored >= facts.unscored, run.condition != Run.Condition.NATIVE, run.started_at, run.pk


def one_diagnosed_per_model(runs: Sequence[RunFacts]) -> list[RunFacts]:
    """One diagnosed run of each model, for ARISE's figures, which a model's undiagnosed run would otherwise leave it
    out of.
    """
    models = {facts.run.model for facts in runs if facts["diagnosed"].any()}
    return one_per_model(facts for facts in runs if facts["diagnosed"].any() or facts.run.model not in models)


def names_of(runs: list[Run]) -> dict[int, str]:
    """By id: the model's name, and what sets a run apart from the model's other runs in its condition."""
    described = {run: _described(run) for run in runs if run.settings}
    shared: dict[tuple[int, str, str, str], set[str]] = {}
    for run, words in described.items():
        shared.setdefault((run.release_id, run.form, run.model, run.condition), set(words)).intersection_update(words)
    agentic = {(run.release_id, run.model) for run in runs if run.condition == Run.Condition.AGENTIC}
    names, taken = {}, set()
    for run in sorted(runs, key=lambda run: run.pk):
        family = run.release_id, run.form, run.model, run.condition
        details = [run.label] * bool(run.label) + ["imported"] * run.imported
        details += [f"subset {run.subset.name}"] if run.subset else []
        details += [word for word in described.get(run, []) if word and word not in shared[family]]
        if run.condition == Run.Condition.NATIVE and (run.release_id, run.model) in agentic:
            details.append("provider’s search")
        details += [f"repeat {run.repeat}"] * (run.repeat > 1)
        details += [f"run {run.pk}"] * ((family, *details) in taken)
        taken.add((family, *details))
        names[run.pk] = f"{run.model} ({', '.join(details)})" if details else run.model
    return names


def _described(run: Run) -> list[str]:
    return [run.get_search_display(), f"prompt version {run.prompt_version}", *described_settings(run.settings)]


def described_settings(settings: dict[str, Any]) -> list[str]:
    words = {"True": "on", "False": "off", "None": "unset", "": "none"}
    shown = {name: prompt_name(value) if name == "prompt" else value for name, value in significant(settings).items()}
    return [f"{name.replace('_', ' ')} {words.get(str(value), value)}" for name, value in shown.items()]


def asked_alike(first: Run, second: Run) -> bool:
    """Whether the model was put the same wording with the same settings, search apart."""
    one, other = significant(first.settings), significant(second.settings)
    same_settings = all(one.get(name) == other.get(name) for name in (one.keys() | other.keys()) - SEARCH_SETTINGS)
    return same_settings and first.prompt_version == second.prompt_version


def counterpart(facts: RunFacts, condition: str, runs: Iterable[RunFacts]) -> RunFacts | None:
    """The same model's run in another condition that differs least from this one. Of other labels, the latest."""
    run = facts.run

    def likeness(candidate: RunFacts) -> tuple[Any, ...]:
        other = candidate.run
        return (
            other.label == run.label,
            other.subset_id in (None, run.subset_id),
            candidate.scored >= candidate.unscored,
            asked_alike(run, other),
            other.search == run.search,
            other.subset_id == run.subset_id,
            significant(other.settings) == significant(run.settings),
            other.repeat == run.repeat,
            candidate.scored,
            (other.started_at, other.pk) if other.label else (),
        )

    candidates = [other for other in runs if (other.run.model, other.run.condition) == (run.model, condition)]
    return max((other for other in candidates if other.scored), key=likeness, default=None)
