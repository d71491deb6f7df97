"""Trying a plan's keys and models on one question. Nothing is stored."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from civi.clients import systems
from civi.clients.configured import web_search
from civi.clients.search import Hit, Results
from civi.clients.spending import CallbackAccount
from civi.errors import ItemFault, ServiceFault
from civi.formatting import duration, money
from civi.text import counted
from evaluation.agent.episode import run_episode
from evaluation.agent.extractor import extract_selection
from evaluation.agent.judge import AnswerKey, judge_reply
from evaluation.agent.own_system import ask_system
from evaluation.agent.prompts import Prompted
from evaluation.agent.record import Episode
from evaluation.models import Run
from evaluation.models.runs import SEARCHING
from evaluation.reading import read_selection
from evaluation.running.agents import agent_for
from evaluation.running.languages import search_locale
from evaluation.running.planning import Plan
from evaluation.running.searching import SearchWithoutRefused

DEADLINE = 60.0
AT_ONCE = 16


@dataclass(frozen=True)
class Outcome:
    service: str
    works: bool
    detail: str


@dataclass(frozen=True)
class _Replay:
    """Gives every model the results of the trial's one search."""

    hits: list[Hit]

    def search(self, query: str, *, count: int, characters: int, country: str = "", language: str = "") -> Results:
        return Results(self.hits[:count], 0.0)


def try_plan(plan: Plan) -> list[Outcome]:
    plan.check()
    item = plan.release.items.filter(question__form__in=plan.forms).select_related("question").earliest("question")
    question = Prompted(item.jurisdiction_name, item.question.stem, tuple(item.question.options), item.language)
    outcomes, hits = [], []
    if plan.searches and plan.search != Run.Search.LOCAL:
        engine = Run.Search(plan.search).label
        try:
            with closing(web_search(plan.search)) as client:
                search = SearchWithoutRefused(client) if plan.search == Run.Search.EXA else client
                found = search.search(
                    question.stem,
                    count=1,
                    characters=plan.settings.excerpt_characters,
                    **search_locale(question, plan.settings),
                )
            hits = found.hits
            pages = counted(len(hits), "page") + (", without text" if hits and not hits[0].text.strip() else "")
            outcomes.append(Outcome(engine, True, f"Found {pages}. Cost: {money(found.cost)}."))
        except ServiceFault as fault:
            outcomes.append(Outcome(engine, False, str(fault)))
    trials = [(model, partial(_answer, plan, model, question, _Replay(hits))) for model in plan.provider_models]
    trials += [(name, partial(_ask_system, plan, name, item.question.code, question)) for name in plan.systems]
    if plan.extractor_model and question.options:
        trials.append((f"{plan.extractor_model} (extractor)", partial(_read, plan.extractor_model, question)))
    if plan.judge_model:
        trials.append((f"{plan.judge_model} (judge)", partial(_grade, plan.judge_model)))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for service, future in [(service, pool.submit(trial)) for service, trial in trials]:
            try:
                outcomes.append(Outcome(service, True, future.result()))
            except ServiceFault as fault:
                outcomes.append(Outcome(service, False, str(fault)))
    return outcomes


def _answer(plan: Plan, model: str, question: Prompted, search: _Replay) -> str:
    condition = next((one for one in SEARCHING if one in plan.conditions), Run.Condition.CLOSED_BOOK)
    with closing(agent_for(model, deadline=DEADLINE)) as agent:
        episode = run_episode(
            question=question,
            condition=condition,
            model=agent.model,
            settings=replace(plan.settings_for(model), max_rounds=1, fetch=False),
            chat=agent,
            search=search,
            progress={},
            before_call=lambda: None,
            spend=lambda cost: None,
        )
    return _described(episode, question)


def _ask_system(plan: Plan, name: str, code: str, question: Prompted) -> str:
    with closing(systems.connect(name, plan.systems[name], deadline=DEADLINE)) as system:
        episode = ask_system(
            system=system,
            name=name,
            question_id=code,
            question=question,
            condition=Run.Condition.AGENTIC,
            settings=plan.settings,
            progress={},
            account=CallbackAccount(),
        )
    return _described(episode, question) + " It does not report its searches." * (episode.searched is None)


def _described(episode: Episode, question: Prompted) -> str:
    letters = question.options and read_selection(episode.reply, question.options, question.stem)
    did = "Ran out of tokens" if episode.cut_off else f"Chose {', '.join(letters)}" if letters else "Replied"
    return f"{did} in {duration(episode.seconds)}. Cost: {money(episode.cost)}."


def _grade(model: str) -> str:
    key = AnswerKey("A made-up town", "What does a dog licence cost?", "$20 a year.", ("A licence costs $20 a year.",))
    with closing(agent_for(model, deadline=DEADLINE)) as agent:
        graded, completion = judge_reply(
            reply="It costs $75 a year.", key=key, model=agent.model, chat=agent, schema=False
        )
    if graded.grade != "wrong":
        raise ItemFault(f"It graded a test reply with a wrong fee as {graded.grade}. Choose another.")
    return f"Graded a test reply correctly. Cost: {money(completion.cost)}."


def _read(model: str, question: Prompted) -> str:
    with closing(agent_for(model, deadline=DEADLINE)) as agent:
        letters, completion = extract_selection(
            reply="I choose option B.", options=question.options, model=agent.model, chat=agent
        )
    if letters != "B":
        raise ItemFault(f"It read “I choose option B” as {', '.join(letters) or 'no selection'}. Choose another.")
    return f"Read a test reply correctly. Cost: {money(completion.cost)}."
