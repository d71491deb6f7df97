"""The tasks that put questions to models. A task's part is the run, and its item the question."""

from collections.abc import Callable
from functools import partial

from civi.clients import systems
from civi.clients.configured import page_fetcher
from civi.clients.search import Search
from civi.errors import TransientFault
from civi.jobs.attempt import Attempt
from civi.models import Job, Task
from evaluation.agent.prompts import Prompted
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Extraction, Grade, Judgement, Run, Trace
from evaluation.running.model_calls import Answered, Asker
from evaluation.running.searching import SearchWithoutRefused, SharedBetweenModels, read_page, search_for
from evaluation.running.steps import RunHandler
from evaluation.scoring import deciding_letters, is_correct
from validation.models import ReleasedQuestion


class AnswerQuestions(RunHandler[Answered]):
    """The job that puts questions to models.

    Once a run's clients and its release's questions are loaded, `prepare` makes no query.
    """

    kind = "answer"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._searches: dict[tuple[int, str], Search] = {}
        self._guarded: dict[tuple[int, str], SearchWithoutRefused] = {}
        self._shared: dict[tuple[int, int, str, str], SharedBetweenModels] = {}
        self._systems: list[systems.System] = []
        self._fetcher = page_fetcher()
        self._codes: dict[int, str] = {}
        self._askers: dict[int, Asker] = {}
        self._questions: dict[int, dict[int, Prompted]] = {}
        self._gold: dict[int, str] = {}

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Answered]]:
        askers, sources = [self.asker(task.part) for task in tasks], self.sources(tasks)
        return [
            partial(asker.ask, task.item, self._questions[asker.run.release_id][task.item], sources.get(task.item))
            for task, asker in zip(tasks, askers, strict=True)
        ]

    def sources(self, tasks: list[Task]) -> dict[int, str]:
        """The text to inject, by question."""
        return {}

    def asker(self, run_id: int) -> Asker:
        if run_id not in self._askers:
            run = Run.objects.get(pk=run_id)
            self._load_questions(run.release_id)
            extractor = self.agent(run.wanted_extractor) if run.wanted_extractor else None
            search = self._search(run) if run.search else None
            agent, fetch = self._system(run) if run.agent else self.agent(run.model), partial(read_page, self._fetcher)
            judge = self.judge(run.judge, run.release_id) if run.is_open else None
            self._askers[run_id] = Asker(
                run, Settings(**run.settings), agent, extractor, search, fetch, self._codes, judge
            )
        return self._askers[run_id]

    def _system(self, run: Run) -> systems.System:
        assert run.agent is not None
        self._codes |= dict(run.questions().values_list("pk", "code"))
        self._systems.append(systems.connect(run.model, run.agent))
        return self._systems[-1]

    def _load_questions(self, release_id: int) -> None:
        if release_id in self._questions:
            return
        rows = ReleasedQuestion.objects.filter(release=release_id).values_list(
            "question", "jurisdiction_name", "question__stem", "question__options", "language", "question__answer"
        )
        self._questions[release_id] = {
            pk: Prompted(jurisdiction, stem, tuple(options), language)
            for pk, jurisdiction, stem, options, language, _ in rows
        }
        self._gold |= {pk: gold for pk, *_, gold in rows}

    def _search(self, run: Run) -> Search:
        key = (run.release_id, run.search)
        if key not in self._searches:
            self._searches[key] = search_for(run)
            if run.search == Run.Search.EXA:
                self._guarded[key] = SearchWithoutRefused(self._searches[key])
        search = self._guarded.get(key) or self._searches[key]
        if run.condition != Run.Condition.RAG or run.search == Run.Search.LOCAL:
            return search
        return self._shared.setdefault(
            (run.release_id, run.repeat, run.search, run.label), SharedBetweenModels(search, run)
        )

    def save(self, finished: list[tuple[Task, Answered]]) -> None:
        answered = [result for _, result in finished]
        readers = Run.objects.filter(pk__in={task.part for task, _ in finished})
        models = {pk: named for pk, *named in readers.values_list("pk", "extractor", "next_extractor", "judge")}
        for answer, _, extraction, judgement in answered:
            deciding, coming, judge = models[answer.run_id]
            if judgement and judgement.model != judge:
                self._askers.pop(answer.run_id, None)
                raise TransientFault(
                    "The run’s judge was changed. The reply is kept, and will be graded by the new one."
                )
            if (coming or deciding) not in ("", extraction and extraction.model):
                self._askers.pop(answer.run_id, None)
                raise TransientFault(
                    "The run’s extractor was changed. The reply is kept, and will be read by the new one."
                )
            answer.pk = None  # A batch that was rolled back is saved again.
            answer.extractor_letters = extraction.letters if extraction and extraction.model == deciding else None
            answer.letters = deciding_letters(rules=answer.rule_letters, extractor=answer.extractor_letters)
            answer.correct = is_correct(answer.letters, self._gold[answer.question_id])
            if judgement:
                answer.grade, answer.correct = judgement.grade, judgement.grade == Grade.RIGHT
        Answer.objects.bulk_create(result.answer for result in answered)
        for answer, trace, extraction, judgement in answered:
            trace.answer = answer
            if call := extraction or judgement:
                call.pk, call.answer = None, answer
        Trace.objects.bulk_create(result.trace for result in answered)
        Extraction.objects.bulk_create(result.extraction for result in answered if result.extraction)
        Judgement.objects.bulk_create(result.judgement for result in answered if result.judgement)

    def keep_alive(self) -> None:
        for shared in self._shared.values():
            shared.renew_claims()
        for guarded in self._guarded.values():
            guarded.refresh()

    def close(self) -> None:
        super().close()
        for client in [*self._searches.values(), *self._systems, self._fetcher]:
            if hasattr(client, "close"):
                client.close()
