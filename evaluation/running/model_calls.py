"""The paid part of answering, which runs on pool threads. It never touches the database.

Only a judge holds what is right, and it is called once the reply is final.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from civi.clients.search import Hit, Search
from civi.clients.spending import paid_call
from civi.clients.systems import System
from civi.jobs.attempt import Attempt
from civi.packing import pack
from evaluation.agent.episode import run_episode
from evaluation.agent.extractor import extract_selection
from evaluation.agent.own_system import ask_system
from evaluation.agent.prompts import Prompted
from evaluation.agent.record import Episode, total
from evaluation.agent.settings import Settings
from evaluation.arise import page_digests
from evaluation.judging.keys import as_judged
from evaluation.models import Answer, Extraction, Judgement, Run, Trace
from evaluation.reading import read_selection
from evaluation.reading.citations import cited_urls
from evaluation.running.agents import Agent
from evaluation.running.judges import Judge
from evaluation.running.languages import search_locale


class Answered(NamedTuple):
    answer: Answer
    trace: Trace
    extraction: Extraction | None
    judgement: Judgement | None = None


@dataclass(frozen=True)
class Asker:
    """Puts one run's questions."""

    run: Run
    settings: Settings
    agent: Agent | System
    extractor: Agent | None
    search: Search | None
    fetch: Callable[[str], Hit] | None = None
    codes: Mapping[int, str] = field(default_factory=dict)
    """Each question's id as files give it, for a team's own system."""
    judge: Judge | None = None

    def _episode(self, question_id: int, question: Prompted, source: str | None, attempt: Attempt) -> Episode:
        if not isinstance(self.agent, Agent):
            return ask_system(
                system=self.agent,
                name=self.run.model,
                question_id=self.codes[question_id],
                question=question,
                condition=self.run.condition,
                settings=self.settings,
                source=source,
                progress=attempt.progress,
                account=attempt,
            )
        return run_episode(
            question=question,
            condition=self.run.condition,
            model=self.agent.model,
            settings=self.settings,
            chat=self.agent,
            search=self.search,
            source=source,
            fetch=self.fetch,
            progress=attempt.progress,
            before_call=attempt.before_call,
            spend=attempt.spend,
            **search_locale(question, self.settings),
        )

    def ask(self, question_id: int, question: Prompted, source: str | None, attempt: Attempt) -> Answered:
        episode = self._episode(question_id, question, source, attempt)
        trace, extraction, judgement = episode.trace(), None, None
        adapted = {name: sent for call in episode.calls for name, sent in call.get("adapted", {}).items()}
        reported = ", ".join(filter(None, dict.fromkeys(call.get("reported_model") for call in episode.calls)))
        trace["setup"]["temperature_sent"] = (
            None if "temperature" in adapted or self.run.agent else self.settings.temperature
        )
        if self.extractor:
            trace["extraction"] = extract(self.extractor, episode.reply, question.options, attempt)
            extraction = Extraction(**trace["extraction"])
            trace["cost"] = total([episode.cost, extraction.cost])
        if self.judge:
            shown = as_judged(
                episode.reply, self.judge.keys[question_id], model=self.run.model, reported_model=reported
            )
            trace["judgement"] = self.judge.grade(question_id, shown, attempt)
            judgement = Judgement(**trace["judgement"])
            trace["cost"] = total([episode.cost, judgement.cost])
        answer = Answer(
            run_id=self.run.pk,
            question_id=question_id,
            searched=episode.searched,
            search_warning=_search_warning(episode),
            cut_off=episode.cut_off,
            prompt_tokens=episode.prompt_tokens,
            completion_tokens=episode.completion_tokens,
            cost=trace["cost"],
            seconds=episode.seconds,
            served_by=episode.served_by,
            reported_model=reported,
            adapted=adapted,
            prompt_truncated=any(call.get("prompt_truncated") for call in episode.calls),
            cited=cited_urls(episode.reply, episode.annotations),
            retrieved_pages=None if episode.retrieved is None else page_digests(episode.retrieved),
            rule_letters=read_selection(episode.reply, question.options, question.stem) if question.options else None,
        )
        return Answered(answer, Trace(reply=episode.reply, packed=pack(trace)), extraction, judgement)


def _search_warning(episode: Episode) -> str:
    if episode.setup.get("self_reported"):
        return ""
    shown = [search["results"] for search in episode.searches if search["results"]]
    if any(not any(result["excerpt"].strip() for result in results) for results in shown):
        return Answer.SearchWarning.NO_TEXT
    return Answer.SearchWarning.OWN_SEARCH if episode.annotations and not episode.searches else ""


def extract(extractor: Agent, reply: str, options: tuple[str, ...], attempt: Attempt) -> dict[str, Any]:
    """The fields of an `Extraction`. They are kept in the task's progress, so the call is not made twice."""
    call = attempt.progress.setdefault("extractions", {}).setdefault(
        extractor.name, {"model": extractor.name, "cost": 0.0}
    )
    if not reply.strip():
        call["letters"] = ""
    if "letters" in call:
        return call
    faults = attempt.progress.setdefault("extraction_faults", {}).setdefault(extractor.name, [])
    with paid_call(attempt, faults) as charge:
        letters, completion = extract_selection(reply=reply, options=options, model=extractor.model, chat=extractor)
        charge.cost = completion.cost
        call.update(
            letters=letters,
            output=completion.text,
            prompt_tokens=completion.prompt_tokens,
            completion_tokens=completion.completion_tokens,
            cost=total([call["cost"], *(fault["cost"] for fault in faults), completion.cost]),
            served_by=completion.served_by,
            reported_model=completion.reported_model,
            adapted=completion.adapted,
            prompt_truncated=completion.prompt_truncated,
        )
    return call
