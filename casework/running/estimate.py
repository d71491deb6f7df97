"""What a plan of cases is likely to cost, and how long it will take, for the attempts that are not yet finished."""

from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count

from casework.models import Case, CaseAttempt
from casework.running.agents import BUILTIN_AGENTS
from casework.running.planning import Plan
from civi.clients import catalogue
from civi.formatting import duration_range, money_range

_OPENING_TOKENS = {"office": 1500, "analysis": 3000}
_MEMORY_TOKENS = 1500


class _Habits(NamedTuple):
    """How a model is assumed to work a case."""

    turns: int
    result_tokens: int
    reply_tokens: int
    seconds_per_turn: float


_HABITS = {
    "office": (_Habits(8, 1000, 300, 5), _Habits(40, 3000, 1500, 30)),
    "analysis": (_Habits(4, 500, 300, 5), _Habits(15, 2000, 1500, 30)),
}
"""The low and the high end, for each kind."""


@dataclass(frozen=True)
class Estimate:
    runs: int
    attempts: int
    finished: int
    cost: str
    time: str
    warnings: list[str]


def estimate(plan: Plan, *, concurrency: int) -> Estimate:
    runs = plan.run_fields()
    sizes = dict(plan.release.cases.values_list("kind").annotate(Count("pk")))
    finished = CaseAttempt.objects.filter(run__release=plan.release, finished_at__isnull=False)
    done = dict(finished.values_list("run__fingerprint").annotate(Count("pk")))
    left = [(run, sizes[run["kind"]] - done.get(run["fingerprint"], 0)) for run in runs]
    paid = [(run, count) for run, count in left if count and run["model"] not in BUILTIN_AGENTS]
    models = list(dict.fromkeys(run["model"] for run, _ in paid))
    prices = {
        (model, kind): [_price(model, kind, one, plan) for one in _HABITS[kind]] for model in models for kind in sizes
    }
    unpriced = [model for model in models if any(None in prices[model, kind] for kind in sizes)]
    low, high = (sum(count * (prices[run["model"], run["kind"]][end] or 0) for run, count in paid) for end in (0, 1))
    at_once = {Case.Kind.OFFICE.value: min(concurrency, settings.SANDBOX_LIMIT)}
    rounds = [(count / at_once.get(run["kind"], concurrency), _HABITS[run["kind"]]) for run, count in paid]
    warnings = catalogue.listing_warnings(models)
    if toolless := [model for model in models if not catalogue.takes(model, "tools")]:
        warnings.append(f"Listed as unable to call tools, which cases need: {', '.join(toolless)}.")
    if unpriced:
        warnings.append(f"No price is known for {', '.join(unpriced)}, so the cost leaves those calls out.")
    return Estimate(
        runs=len(runs),
        attempts=sum(count for _, count in left),
        finished=sum(done.get(run["fingerprint"], 0) for run in runs),
        cost=money_range((low, high) if high or not unpriced else None),
        time=duration_range((_seconds(rounds, 0, plan), _seconds(rounds, 1, plan))),
        warnings=warnings,
    )


def _price(model: str, kind: str, habits: _Habits, plan: Plan) -> float | None:
    """Each call sends the whole conversation again."""
    turns, reply = min(habits.turns, plan.settings.max_steps), min(habits.reply_tokens, plan.settings.max_tokens)
    opening = _OPENING_TOKENS[kind] + _MEMORY_TOKENS * (plan.memory != "none")
    sent = sum(opening + turn * (habits.result_tokens + reply) for turn in range(turns))
    return catalogue.price_of(model, prompt_tokens=sent, completion_tokens=turns * reply)


def _seconds(rounds: list[tuple[float, tuple[_Habits, _Habits]]], end: int, plan: Plan) -> float:
    """No less than one attempt takes."""
    limits = plan.settings
    each = [
        (count, min(min(habits[end].turns, limits.max_steps) * habits[end].seconds_per_turn, limits.minutes * 60))
        for count, habits in rounds
    ]
    return max([sum(count * seconds for count, seconds in each), *(seconds for _, seconds in each)])
