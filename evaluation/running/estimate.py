"""What a plan is likely to cost, and how long it will take, for the answers that it does not have yet."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings as environment
from django.db.models import Avg, Count, TextField
from django.db.models.functions import Cast, Length

from civi.clients import catalogue
from civi.clients.catalogue import CHARACTERS_PER_TOKEN
from civi.formatting import duration_range, money_range
from civi.grouping import grouped
from civi.text import counted
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.agent.episode import FETCH_CHARACTERS
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Run, SharedSearch
from evaluation.models.runs import SEARCHING
from evaluation.running.identity import run_fields
from evaluation.running.judges import ungraded_replies
from evaluation.running.languages import untranslated_warnings
from evaluation.running.notices import reuse_notices
from evaluation.running.planning import Plan
from evaluation.running.rescoring import unread_replies
from validation.models import Form

INSTRUCTION_TOKENS = 150
EXA_PRICE = 0.007
_JUDGE_INSTRUCTION_TOKENS = 400


class Case(NamedTuple):
    """How a model is assumed to behave."""

    reply_tokens: int
    seconds_per_call: float
    uses_budget: bool
    failure_rate: float


LOW = Case(reply_tokens=200, seconds_per_call=3, uses_budget=False, failure_rate=0.2)
HIGH = Case(reply_tokens=1500, seconds_per_call=15, uses_budget=True, failure_rate=0.6)


@dataclass
class Usage:
    cost: float = 0
    seconds: float = 0
    searches: float = 0
    unpriced: set[str] = field(default_factory=set)
    systems: Collection[str] = ()
    """A team's own, which have no list price."""

    def add_calls(self, model: str, times: float, *, prompt_tokens: float, reply_tokens: float, seconds: float) -> None:
        if model in BUILTIN_AGENTS or not times:
            return
        price = (
            None
            if model in self.systems
            else catalogue.price_of(model, prompt_tokens=prompt_tokens, completion_tokens=reply_tokens)
        )
        if price is None:
            self.unpriced.add(model)
        self.cost += times * (price or 0)
        self.seconds += times * seconds


@dataclass(frozen=True)
class Estimate:
    runs: int
    answers: int
    stored: int
    unread: int
    cost: tuple[float, float] | None
    """Of the calls that have a price; None if no paid call has one."""
    seconds: tuple[float, float]
    unpriced: list[str]
    warnings: list[str]
    reused: list[str] = field(default_factory=list)
    """A sentence for each run that has answers already."""

    @property
    def cost_in_words(self) -> str:
        return money_range(self.cost)

    @property
    def time_in_words(self) -> str:
        return duration_range(self.seconds)


class _Tokens(NamedTuple):
    """Means over a release's questions of one form."""

    question: float
    source: float
    answer_key: float


@dataclass(frozen=True)
class _Work:
    """What is left of one run."""

    model: str
    condition: str
    tokens: _Tokens
    settings: Settings
    extractor: str
    answers: int
    unread: int
    failures: int
    judge: str = ""


def estimate(plan: Plan, *, concurrency: int) -> Estimate:
    plan.check_choices()
    work = _work_left(plan)
    size = sum((plan.subset or plan.release).size_of(choice["form"]) for choice in plan.run_choices())
    low, high = (_usage(plan, work, case) for case in (LOW, HIGH))
    answers = sum(part.answers for part in work)
    return Estimate(
        runs=len(work),
        answers=answers,
        stored=size - answers,
        unread=sum(part.unread for part in work),
        cost=(low.cost, high.cost) if high.cost or not high.unpriced else None,
        seconds=(_seconds(low, concurrency), _seconds(high, concurrency)),
        unpriced=sorted(high.unpriced),
        warnings=list(_warnings(plan)),
        reused=reuse_notices(plan.begun_runs()),
    )


def _mean_tokens(plan: Plan, form: str) -> _Tokens:
    means = plan.release.questions.filter(form=form).aggregate(
        question=Avg(Length("stem") + Length(Cast("options", TextField())), default=0),
        words=Avg("snapshot__words", default=0),
        answer_key=Avg(Length("stem") + Length("reference") + Length(Cast("quotes", TextField())), default=0),
    )
    return _Tokens(
        question=INSTRUCTION_TOKENS + means["question"] / CHARACTERS_PER_TOKEN,
        source=means["words"] * 4 / 3,
        answer_key=means["answer_key"] / CHARACTERS_PER_TOKEN,
    )


def _work_left(plan: Plan) -> list[_Work]:
    tokens = {form: _mean_tokens(plan, form) for form in plan.forms}
    choices = {run_fields(**choice)["fingerprint"]: choice for choice in plan.run_choices()}
    begun = plan.begun_runs()
    runs = {run.fingerprint: run for run in begun}
    scored = dict(Answer.objects.filter(run__in=begun).values_list("run").annotate(Count("question")))
    work = []
    for fingerprint, choice in choices.items():
        extractor, judge = ("", plan.judge_model) if choice["form"] == Form.OPEN else (plan.extractor_model, "")
        left, unread, failures = (plan.subset or plan.release).size_of(choice["form"]), 0, 0
        if run := runs.get(fingerprint):
            if plan.extractor:
                run.extractor, run.next_extractor = "", extractor
            extractor, left, unread = run.wanted_extractor, left - scored.get(run.pk, 0), unread_replies(run).count()
            if judge:
                run.next_judge = judge
                unread = ungraded_replies(run).count()
            if (plan.diagnose or plan.retry_control) and run.may_search:
                failures = run.answers.filter(correct=False, diagnosis=None).count()
        model, condition, form, settings = (choice[name] for name in ("model", "condition", "form", "settings"))
        work.append(_Work(model, condition, tokens[form], settings, extractor, left, unread, failures, judge))
    return work


def _usage(plan: Plan, work: list[_Work], case: Case) -> Usage:
    usage = Usage(systems=plan.systems)
    for part in work:
        limits, reply_tokens = part.settings, min(case.reply_tokens, part.settings.max_tokens)
        excerpt_tokens = limits.excerpt_characters / CHARACTERS_PER_TOKEN
        sent = part.tokens.question + len(limits.prompt) / CHARACTERS_PER_TOKEN
        episodes, injections, rounds, context = float(part.answers), 0.0, 0, 0.0
        if part.condition == Run.Condition.RAG:
            context = limits.rag_results * excerpt_tokens
        elif part.condition in SEARCHING:
            in_our_loop = part.condition == Run.Condition.AGENTIC and part.model not in plan.systems
            rounds = limits.max_rounds if case.uses_budget and in_our_loop else 0
            # Each call sends again all the results so far.
            pages = sum(min(done * limits.results_per_query, limits.max_urls) for done in range(1, rounds + 1))
            context = (
                pages * excerpt_tokens + limits.fetch * sum(range(rounds)) * FETCH_CHARACTERS / CHARACTERS_PER_TOKEN
            )
            if plan.diagnose or plan.retry_control:
                injections = part.failures + part.answers * case.failure_rate
            episodes += injections if plan.retry_control else 0
        usage.searches += episodes * rounds
        calls: list[tuple[str, float, float, float, float]] = [
            (part.model, episodes, sent * (rounds + 1) + context, reply_tokens, rounds + 1),
            (part.model, injections, sent + part.tokens.source, reply_tokens, 1),
        ]
        replies = episodes + injections + part.unread
        if part.extractor:
            calls.append((part.extractor, replies, part.tokens.question + reply_tokens, 20, 0.3))
        if part.judge:
            seen = _JUDGE_INSTRUCTION_TOKENS + part.tokens.answer_key + reply_tokens
            calls.append((part.judge, replies, seen, case.reply_tokens / 2, 0.5))
        for model, times, prompt, reply, turns in calls:
            usage.add_calls(
                model, times, prompt_tokens=prompt, reply_tokens=reply, seconds=turns * case.seconds_per_call
            )
    usage.searches = usage.searches + _rag_searches(plan, work, case) if plan.search != Run.Search.LOCAL else 0
    if plan.search == Run.Search.EXA:
        usage.cost += usage.searches * EXA_PRICE
    elif usage.searches and plan.search != Run.Search.SEARXNG:
        usage.unpriced.add(Run.Search(plan.search).label)
    return usage


def _rag_searches(plan: Plan, work: list[_Work], case: Case) -> int:
    """One a question and repeat, for all models. At best, those that earlier runs made serve again."""
    by_form = grouped((part for part in work if part.condition == Run.Condition.RAG), lambda part: part.judge)
    needed = sum(max(part.answers for part in parts) for parts in by_form.values()) * plan.repeats
    if case.uses_budget or not needed or plan.label:
        return needed
    return max(needed - SharedSearch.objects.filter(release=plan.release).count(), 0)


def _seconds(usage: Usage, concurrency: int) -> float:
    paced = usage.searches / environment.SEARCH_RATE if environment.SEARCH_RATE else 0
    return max(usage.seconds / concurrency, paced)


def _warnings(plan: Plan) -> Iterable[str]:
    models = [
        model
        for model in dict.fromkeys([*plan.provider_models, plan.extractor_model, plan.judge_model])
        if model not in ("", *BUILTIN_AGENTS)
    ]
    yield from catalogue.listing_warnings(models)
    if plan.settings.translate_prompt:
        yield from untranslated_warnings(plan.release, plan.subset, plan.forms)
    if plan.judge_model in plan.models:
        yield f"{plan.judge_model} would grade its own replies, and may favour them."
    if Run.Condition.NATIVE in plan.conditions and plan.provider_models:
        yield "A provider charges for its own searches and their results, which this estimate leaves out."
    if Run.Condition.AGENTIC in plan.conditions and (
        toolless := [model for model in models if model in plan.models and not catalogue.takes(model, "tools")]
    ):
        yield f"Listed as unable to call tools, which agentic search needs: {', '.join(toolless)}."
    if plan.settings.temperature is not None and (
        fixed := [model for model in models if not catalogue.takes(model, "temperature")]
    ):
        yield f"No temperature will be sent to {counted(len(fixed), 'model')} listed without one: {', '.join(fixed)}."
