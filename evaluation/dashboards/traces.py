"""One answer's trace: what it searched for, what it was shown, and why it has its label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from civi.addresses import host_of
from civi.packing import unpack
from curation.display import render_source
from evaluation import arise
from evaluation.arise import Mode
from evaluation.models import Answer, Diagnosis
from evaluation.results.authority import Authority
from evaluation.results.exhibits.wording import MODE_LABELS, REMEDIES
from validation.quotes import locate


class Source(NamedTuple):
    url: str
    is_link: bool
    is_gold: bool
    standing: str
    title: str = ""
    excerpt: str = ""
    """Our own HTML."""
    holds_quote: bool = False


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://")) and bool(host_of(url))


def diagnosis_of(answer: Answer) -> Diagnosis | None:
    return getattr(answer, "diagnosis", None)


def mode_of(answer: Answer) -> Mode | None:
    if answer.correct or not answer.run.may_search:
        return None
    diagnosis = diagnosis_of(answer)
    return arise.classify(
        injected_correct=diagnosis.injected.correct if diagnosis else None,
        searched=answer.searched,
        gold_retrieved=diagnosis.gold_retrieved if diagnosis else None,
    )


@dataclass
class AnswerTrace:
    """An answer's searches, citations and ARISE label, ready for its page."""

    answer: Answer
    authority: Authority

    @cached_property
    def trace(self) -> dict[str, Any]:
        return unpack(self.answer.trace.packed)

    def _source(self, url: str, title: str = "", excerpt: str = "") -> Source:
        question = self.answer.question
        gold = [question.page.url, *([question.snapshot.final_url] if question.snapshot else [])]
        marks = locate(question.quotes, excerpt)
        standing = self.authority.standing(url, question.jurisdiction_id)
        shown = render_source(excerpt, [], marks)
        return Source(url, is_web_address(url), arise.includes_page([url], gold), standing, title, shown, bool(marks))

    @cached_property
    def searches(self) -> list[dict[str, Any]]:
        return [
            {
                **{name: search.get(name) for name in ("query", "fetch", "error")},
                "results": [self._source(hit["url"], hit["title"], hit["excerpt"]) for hit in search["results"]],
                "withheld": [self._source(url) for url in search["withheld"]],
            }
            for search in self.trace.get("searches", [])
        ]

    @cached_property
    def retrieved(self) -> list[Source]:
        return [self._source(url) for url in self.trace.get("retrieved") or []]

    @cached_property
    def cited(self) -> list[Source]:
        return [self._source(url) for url in self.answer.cited]

    @property
    def mode(self) -> str:
        return MODE_LABELS[mode] if (mode := mode_of(self.answer)) else ""

    @property
    def remedy(self) -> str:
        return REMEDIES.get(mode_of(self.answer) or Mode.UNDIAGNOSED, "")

    @property
    def reasons(self) -> list[str]:
        """The steps that ARISE took to its label."""
        mode, diagnosis, question = mode_of(self.answer), diagnosis_of(self.answer), self.answer.question
        if diagnosis is None:
            if question.snapshot is None:
                return ["The question’s page has no snapshot, so the model cannot be given the source."]
            if question.quotes_found is False:
                return ["The snapshot lacks the question’s quotes, so it may not hold the answer."]
            return ["The model has not yet answered this question with the source."]
        if mode == Mode.COMPREHENSION:
            return ["Given the whole source page, the model was still wrong."]
        steps = ["Given the whole source page, the model was right."]
        if mode == Mode.UNATTRIBUTED:
            unsaid = "which pages its search found" if self.answer.searched else "whether it searched"
            return [*steps, f"It does not report {unsaid}, so the cause cannot be narrowed further."]
        if mode == Mode.SEARCH_BYPASS:
            return [*steps, "On its own, it had not searched."]
        steps.append("On its own, it had searched.")
        if mode == Mode.RETRIEVAL:
            return [*steps, "The source page was not among the results that it was shown."]
        steps.append("The source page was among the results, and yet its answer was wrong.")
        truncated = "No excerpt held a supporting quote, so this is truncation."
        return [*steps, truncated] if diagnosis.evidence_shown is False else steps
