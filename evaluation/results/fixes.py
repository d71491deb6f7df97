"""For a web team: the pages whose questions are answered wrongly, worst first, and what went wrong on each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.text import Truncator

from civi.addresses import page_key
from civi.exhibits.phrases import listed
from civi.grouping import grouped
from civi.text import counted, normalise_space
from curation.models import Page
from evaluation.arise import Mode
from evaluation.measures.metrics import per_question
from evaluation.models import Answer, Grade, Judgement
from evaluation.results._warnings import on_pooling, unread
from evaluation.results.scope import Scope
from validation.models import Form, Question
from validation.outcomes import STALE

CAUSES = {
    Mode.SEARCH_BYPASS: "Answered without searching",
    Mode.RETRIEVAL: "Search did not find the page",
    Mode.GROUNDING: "Found the page, but did not use it well",
    Mode.COMPREHENSION: "Wrong even when given the page",
    Mode.UNATTRIBUTED: "Right when given the page; its searches are not reported",
    Mode.UNDIAGNOSED: "Not diagnosed",
}
COLUMNS = [
    "Page",
    "Address",
    "Institution",
    "Form",
    "Wrong answers on the page",
    "Answers on the page",
    "Question id",
    "Question",
    "Wrong answers",
    "Answers",
    "Cause",
    "What was said",
    "What the page says",
    "Cited instead",
    "Has the page changed?",
    "Warnings",
    "Basis",
]
_EXCERPT, _MOST_CITED, _BATCH = 400, 10, 500


def _tallied(counts: Counter[str], most: int | None = None) -> list[str]:
    return [f"{name} ({number:,})" for name, number in counts.most_common(most)]


@dataclass
class WrongQuestion:
    question: Question
    wrong: int
    scored: int
    causes: Counter[str]
    stale: bool
    said: dict[str, list[str]] = field(default_factory=dict)
    """Each thing that was said, and the systems that said it."""
    cited: Counter[str] = field(default_factory=Counter)
    """Other pages than its own."""

    @property
    def cause_lines(self) -> list[str]:
        return _tallied(self.causes)

    @property
    def said_lines(self) -> list[str]:
        return [f"{listed(systems)}: {words}" for words, systems in self.said.items()]

    @property
    def cited_lines(self) -> list[str]:
        return _tallied(self.cited, _MOST_CITED)

    @property
    def page_says(self) -> list[str]:
        """Its quotes, or failing those the answer that its author gave."""
        question = self.question
        if question.quotes:
            when = "Before it changed: " if self.stale else "Not found on it: " * (question.quotes_found is False)
            return [f"{when}“{quote}”" for quote in question.quotes]
        answer = question.reference or "; ".join(_options(question, question.answer))
        return [f"No quote is on record. The expected answer: {answer}"]


@dataclass
class PageToFix:
    page: Page
    wrong: int
    scored: int
    questions: list[WrongQuestion]

    @property
    def causes(self) -> list[str]:
        return _tallied(sum((question.causes for question in self.questions), Counter[str]()))

    @property
    def has_changed(self) -> bool:
        latest, own = self.page.snapshot, (wrong.question.snapshot for wrong in self.questions)
        return bool(latest and any(snapshot and snapshot.sha256 != latest.sha256 for snapshot in own))

    @property
    def change(self) -> str:
        """How the page has changed since its questions were written."""
        page, latest = self.page, self.page.snapshot
        if latest is None:
            return "Unknown: there is no copy of it"
        if self.has_changed:
            lost = ", and a quote has left it" * any(question.stale for question in self.questions)
            return f"Yes, by {latest.taken_at:%Y-%m-%d}{lost}"
        if page.problem:
            return f"Unknown: the last check failed ({page.problem_label.lower()})"
        return f"No, as of {page.checked_at or latest.taken_at:%Y-%m-%d}"


class Fixes:
    """The pages to fix: those on which systems answer wrongly.

    Each system counts once, by its latest label. Runs that may search are used where there are any.
    """

    def __init__(self, scope: Scope, *, most: int | None = None) -> None:
        import numpy as np

        self.scope, self._most = scope, most
        searching = [run for run in scope.agentic if run.scored]
        self.runs = scope.models(searching or scope.headline)
        self._within = scope.mask
        if (institution := scope.query.get("institution", "")) in map(str, set(scope.questions.institution.tolist())):
            self._within = scope.mask & (scope.questions.institution == int(institution))
        self._wrong, self._scored = (
            per_question((run[mark] for run in self.runs), self._within) for mark in ("wrong", "scored")
        )
        ids, cluster = np.unique(scope.questions.page), scope.questions.cluster
        wrong, scored = (np.bincount(cluster, counts).astype(int).tolist() for counts in (self._wrong, self._scored))
        totals = [(pk, k, n) for pk, k, n in zip(ids.tolist(), wrong, scored, strict=True) if k]
        self._totals = sorted(totals, key=lambda page: (-page[1], page[2]))
        self.page_count = len(totals)

    @property
    def form_label(self) -> str:
        return "Open questions" if self.scope.form == Form.OPEN else "Multiple-choice questions"

    @property
    def finding(self) -> str:
        wrong, scored = int(self._wrong.sum()), int(self._scored.sum())
        if not scored:
            return "No answer is scored here yet."
        if not wrong:
            return f"None of the {counted(scored, 'answer')} here is wrong."
        verb = "is" if wrong == 1 else "are"
        return f"{wrong:,} of {counted(scored, 'answer')} {verb} wrong, on {counted(self.page_count, 'page')}."

    @cached_property
    def basis(self) -> str:
        systems = [f"{run.name}, {run.run.started_on}" for run in self.runs]
        return " · ".join([*systems, self.scope.basis(self.runs)])

    @cached_property
    def warnings(self) -> list[str]:
        found = [self.scope.stale_warning]
        found += [
            f"{run.name} has {words}, which count as wrong."
            for run in self.runs
            if (words := unread(run, self._within))
        ]
        found += on_pooling(self.scope, self.runs[0].run.condition) if self.runs else []
        return list(filter(None, found))

    @cached_property
    def pages(self) -> list[PageToFix]:
        """The most wrong answers first, and then the highest share."""
        import numpy as np

        totals = self._totals[: self._most]
        wanted = (self._wrong > 0) & np.isin(self.scope.questions.page, [pk for pk, _, _ in totals])
        by_page = grouped(self._questions(wanted.nonzero()[0].tolist()), lambda wrong: wrong.question.page_id)
        pages = _without_text(Page.objects.select_related("institution")).in_bulk(list(by_page))
        return [
            PageToFix(pages[pk], wrong, scored, sorted(by_page[pk], key=lambda question: -question.wrong))
            for pk, wrong, scored in totals
        ]

    def _questions(self, places: list[int]) -> Iterator[WrongQuestion]:
        stale = set(self.scope.release.questions.filter(STALE).values_list("pk", flat=True))
        for start in range(0, len(places), _BATCH):
            batch = {int(self.scope.questions.ids[place]): place for place in places[start : start + _BATCH]}
            questions = _without_text(Question.objects.select_related("page")).in_bulk(list(batch))
            found = {
                pk: WrongQuestion(
                    questions[pk], int(self._wrong[at]), int(self._scored[at]), self._causes(at), pk in stale
                )
                for pk, at in batch.items()
            }
            self._add_answers(found)
            yield from found.values()

    def _causes(self, place: int) -> Counter[str]:
        failed = (run for run in self.runs if run["wrong"][place])
        return Counter(CAUSES[next((mode for mode in Mode if run[mode][place]), Mode.UNDIAGNOSED)] for run in failed)

    def _add_answers(self, found: dict[int, WrongQuestion]) -> None:
        runs = {run.run.pk: run.run for run in self.runs}
        answers = Answer.objects.filter(run__in=runs, question__in=found, correct=False).order_by("run")
        judged = Judgement.objects.filter(answer__in=answers.exclude(grade=None))
        claims = {(pk, judge): claim for pk, judge, claim in judged.values_list("answer", "model", "wrong_claim")}
        fields = ["pk", "run", "question", "letters", "grade", "cited", "trace__reply"]
        for pk, run, question, letters, grade, cited, reply in answers.values_list(*fields).iterator():
            wrong = found[question]
            words = _said(wrong.question, letters, grade, claims.get((pk, runs[run].judge), ""), reply or "")
            wrong.said.setdefault(words, []).append(runs[run].model)
            wrong.cited.update(cited)
        key_of = cache(page_key)
        for wrong in found.values():
            snapshot = wrong.question.snapshot
            own = {key_of(url) for url in (wrong.question.page.url, snapshot and snapshot.final_url) if url}
            wrong.cited = Counter({url: times for url, times in wrong.cited.items() if key_of(url) not in own})

    def rows(self) -> Iterator[dict[str, Any]]:
        """For a sheet: one for each question that is answered wrongly, under `COLUMNS`."""
        for fix in self.pages:
            page = [str(fix.page), fix.page.url, fix.page.institution.name, self.form_label, fix.wrong, fix.scored]
            for wrong in fix.questions:
                counts = [wrong.question.code, wrong.question.stem, wrong.wrong, wrong.scored]
                texts = map("\n".join, [wrong.cause_lines, wrong.said_lines, wrong.page_says, wrong.cited_lines])
                values = [*page, *counts, *texts, fix.change, " ".join(self.warnings), self.basis]
                yield dict(zip(COLUMNS, values, strict=True))


def _without_text(rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.select_related("snapshot").defer("snapshot__text", "snapshot__structure", "snapshot__signals")


def _options(question: Question, letters: Iterable[str]) -> list[str]:
    wanted = set(letters)
    return [f"“{text}”" for letter, text in question.lettered_options if letter in wanted]


def _said(question: Question, letters: str | None, grade: str | None, claim: str, reply: str) -> str:
    """The options that it got wrong, or the claim that the judge named, or else the start of the reply."""
    if letters:
        errors = {"chose": set(letters) - set(question.answer), "left out": set(question.answer) - set(letters)}
        return "; ".join(f"{verb} {listed(_options(question, own))}" for verb, own in errors.items() if own)
    if claim:
        return f"claimed “{Truncator(normalise_space(claim)).chars(_EXCERPT)}”"
    kinds = {Grade.INCOMPLETE.value: "was incomplete", Grade.DECLINED.value: "declined", Grade.WRONG.value: "was wrong"}
    kind = kinds.get(grade or "", "chose no option" if letters == "" else "could not be read")
    excerpt = Truncator(normalise_space(reply[: 4 * _EXCERPT])).chars(_EXCERPT)
    return f"{kind}, saying “{excerpt}”" if excerpt else kind
