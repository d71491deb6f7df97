"""The job that puts questions to models. A task's part is the run, and its item the question."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from civi.clients.llm import Chat
from civi.clients.search import Search
from civi.errors import ServiceFault
from civi.jobs.attempt import Attempt
from civi.jobs.handlers import Handler
from civi.models import Job, Task
from civi.packing import pack
from curation.models import Snapshot
from evaluation.agent.episode import run_episode
from evaluation.agent.extractor import extract_selection
from evaluation.agent.prompts import Prompted
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Run, Trace
from evaluation.reading import read_selection
from evaluation.reading.citations import cited_urls
from evaluation.running.agents import agent_for
from evaluation.running.searching import SharedBetweenModels, search_for
from evaluation.scoring import deciding_letters, is_correct
from validation.models import ReleasedQuestion

Answered = tuple[Answer, Trace]


@dataclass(frozen=True)
class Asker:
    """Puts one run's questions. It is used from pool threads, and never holds a gold answer."""

    run: Run
    agent: tuple[Chat, str]
    extractor: tuple[Chat, str] | None
    search: Search | None

    def ask(self, question_id: int, question: Prompted, source: str | None, attempt: Attempt) -> Answered:
        episode = run_episode(
            question=question,
            condition=self.run.condition,
            model=self.agent[1],
            settings=Settings(**self.run.settings),
            chat=self.agent[0],
            search=self.search,
            source=source,
            progress=attempt.progress,
            before_call=attempt.before_call,
            spend=attempt.spend,
        )
        answer = Answer(
            run_id=self.run.pk,
            question_id=question_id,
            searched=episode.searched,
            cut_off=episode.cut_off,
            prompt_tokens=episode.prompt_tokens,
            completion_tokens=episode.completion_tokens,
            cost=episode.cost,
            seconds=episode.seconds,
            served_by=episode.served_by,
            cited=cited_urls(episode.reply, episode.annotations),
            rule_letters=read_selection(episode.reply, question.options),
            extractor_letters=self._extract(episode.reply, question, attempt),
        )
        return answer, Trace(reply=episode.reply, packed=pack(episode.trace()))

    def _extract(self, reply: str, question: Prompted, attempt: Attempt) -> str | None:
        if self.extractor is None or not reply.strip():
            return None
        chat, model = self.extractor
        attempt.before_call()
        try:
            letters, completion = extract_selection(reply=reply, options=question.options, model=model, chat=chat)
        except ServiceFault as fault:
            attempt.spend(fault.cost or 0)
            raise
        attempt.spend(completion.cost)
        return letters


class AnswerQuestions(Handler[Answered]):
    kind = "answer"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._agent = cache(agent_for)
        self._searches: dict[tuple[int, str], Search] = {}
        self._askers: dict[int, Asker] = {}
        self._gold: dict[int, str] = {}

    def _asker(self, run_id: int) -> Asker:
        if run_id not in self._askers:
            run = Run.objects.select_related("release").get(pk=run_id)
            if run.search and (run.release_id, run.search) not in self._searches:
                self._searches[run.release_id, run.search] = search_for(run)
            search = self._searches.get((run.release_id, run.search))
            if search and run.condition == Run.Condition.RAG and run.search == Run.Search.EXA:
                search = SharedBetweenModels(search, run)
            extractor = self._agent(run.extractor) if run.extractor else None
            self._askers[run_id] = Asker(run, self._agent(run.model), extractor, search)
        return self._askers[run_id]

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Answered]]:
        askers = [self._asker(task.part) for task in tasks]
        released = ReleasedQuestion.objects.filter(
            release__in={asker.run.release_id for asker in askers}, question__in={task.item for task in tasks}
        ).select_related("question")
        items = {(item.release_id, item.question_id): item for item in released}
        work: list[Callable[[Attempt], Answered]] = []
        for task, asker in zip(tasks, askers, strict=True):
            item = items[asker.run.release_id, task.item]
            question, source = item.question, None
            if asker.run.condition == Run.Condition.INJECTION:
                source = Snapshot.objects.values_list("text", flat=True).get(pk=question.snapshot_id or 0)
            self._gold[question.pk] = question.answer
            prompted = Prompted(item.jurisdiction_name, question.stem, tuple(question.options))
            work.append(partial(asker.ask, question.pk, prompted, source))
        return work

    def save(self, finished: list[tuple[Task, Answered]]) -> None:
        answered = [result for _, result in finished]
        for answer, _ in answered:
            answer.pk = None  # A batch that was rolled back is saved again.
            answer.letters = deciding_letters(rules=answer.rule_letters, extractor=answer.extractor_letters)
            answer.correct = is_correct(answer.letters, self._gold[answer.question_id])
        Answer.objects.bulk_create(answer for answer, _ in answered)
        for answer, trace in answered:
            trace.answer = answer
        Trace.objects.bulk_create(trace for _, trace in answered)
