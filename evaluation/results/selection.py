"""The answers that the explorer's filters pick out. They read the same marks as the numbers that link here."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import and_, or_
from typing import Any, NamedTuple

from django.http import QueryDict

from civi.caching import cached
from civi.exhibits.phrases import listed
from civi.text import clean, normalise_space
from curation.models import Institution, Page
from evaluation.measures.facts import Array, RunFacts
from evaluation.results.authority import citing
from evaluation.results.exhibit import full_name
from evaluation.results.exhibits.wording import MODE_LABELS
from evaluation.results.reply_search import Phrase
from evaluation.results.retrieval import retrieval_marks
from evaluation.results.scope import Scope

MAX_SEARCH = 200
MARKS: dict[str, dict[str, str]] = {
    "outcome": {
        "scored": "Any scored",
        "right": "Right",
        "wrong": "Wrong",
        "incomplete": "Incomplete",
        "wrong_claim": "Wrong claim",
        "declined": "Declined",
        "no_selection": "No selection",
        "unread": "Unread by the rules",
        "cut_off": "Cut off",
        "unscored": "Unscored",
    },
    "mode": {
        **{mode.value: label for mode, label in MODE_LABELS.items()},
        "retrieval_bound": "Retrieval-bound",
        "retrieval_if_cited": "Retrieval, by the cited rule",
        "grounding_if_cited": "Grounding, by the cited rule",
    },
    "behaviour": {
        "searched": "Searched",
        "not_searched": "Did not search",
        "search_unknown": "Search not reported",
        "cites": "Cites a URL",
        "gold_found": "Searched, and found the page",
        "gold_missed": "Searched, and missed the page",
        "evidence_shown": "Failed, quote shown",
        "evidence_not_shown": "Failed, quote not shown",
        "evidence_unknown": "Failed, excerpts unknown",
        "retry_right": "Right when retried",
        "retry_wrong": "Wrong when retried",
    },
}


class Narrowing(NamedTuple):
    """A filter that came with a link and has no control of its own."""

    name: str
    label: str
    keeps: Callable[[RunFacts], Array]


class Selection:
    def __init__(self, scope: Scope, query: QueryDict) -> None:
        self.scope, self.query = scope, query
        asked = {name: ",".join(query.getlist(name)).split(",") for name in MARKS}
        self.marks = {name: [mark for mark in known if mark in asked[name]] for name, known in MARKS.items()}
        self.words = normalise_space(clean(query.get("q", "")))[:MAX_SEARCH]
        self.in_replies = query.get("in") == "replies"
        self.phrase = Phrase(self.words) if self.words and self.in_replies else None
        runs = scope.runs_in(scope.condition) if "condition" in scope.filters else scope.runs
        chosen = self._named("run")
        self.runs = [run for run in runs + scope.hidden_runs if run in chosen] if chosen else runs
        self.narrowings = list(self._narrowings())

    def _named(self, name: str) -> list[RunFacts]:
        ids = set("-".join(self.query.getlist(name)).split("-"))
        return [run for run in self.scope.all_runs + self.scope.hidden_runs if str(run.run.pk) in ids]

    def _narrowings(self) -> Iterator[Narrowing]:
        scope, questions = self.scope, self.scope.questions

        def fixed(name: str, label: str, mask: Array) -> Narrowing:
            return Narrowing(name, label, lambda _: mask)

        def described(runs: list[RunFacts]) -> str:
            return listed(map(full_name, runs)) if len(runs) < 3 else f"{len(runs)} runs"

        if runs := self._named("run"):
            yield fixed("run", f"From {described(runs)}", scope.mask)
        if runs := self._named("asked"):
            yield fixed("asked", f"Put to {described(runs)}", reduce(and_, (run["asked"] for run in runs)))
        if runs := self._named("common"):
            yield fixed("common", f"Scored by {described(runs)}", reduce(and_, (run["scored"] for run in runs)))
        if runs := self._named("differs"):
            right, wrong = (reduce(or_, (run[mark] for run in runs)) for mark in ("right", "wrong"))
            common = reduce(and_, (run["scored"] for run in runs))
            yield fixed("differs", f"Where {described(runs)} differ", right & wrong & common)
        if self.query.get("people"):
            yield fixed("people", "Put to people", scope.put_to_people)
        if host := clean(self.query.get("host", "")):
            yield Narrowing("host", f"Citing {host}", lambda run: citing(run, host))
        owners = {
            "question": (questions.ids, "code"),
            "source": (questions.page, "page__url"),
            "institution": (questions.institution, "institution__name"),
        }
        for name, (ids, field) in owners.items():
            pk = self.query.get(name, "")
            if pk.isdecimal() and len(pk) < 16 and (mask := ids == int(pk)).any():
                label = scope.study.questions.values_list(field, flat=True).get(pk=int(questions.ids[mask][0]))
                yield fixed(name, f"{name.capitalize()}: {label}", mask)

    def places(self) -> tuple[Array, Array]:
        """Of each answer, question by question: its question's place, and its run's in `runs`."""
        import numpy as np

        within = self.scope.mask
        if self.words and not self.in_replies:
            within = within & self._in_questions()
        kept = np.array([self._kept(run, within) for run in self.runs], dtype=bool)
        if self.phrase and kept.any():
            ids = np.nan_to_num([run.answers.ids for run in self.runs])[kept].astype(int)
            kept[kept] = np.isin(ids, self._in_replies(self.phrase, int(ids.min()), int(ids.max())))
        return np.divmod(np.flatnonzero(kept.T), max(len(kept), 1))

    def _kept(self, run: RunFacts, within: Array) -> Array:
        kept = reduce(and_, (narrowing.keeps(run) for narrowing in self.narrowings), within)
        for marks in (self.marks["outcome"] or ["scored"], self.marks["mode"], self.marks["behaviour"]):
            if marks:
                kept = kept & reduce(or_, (self._marked(run, mark) for mark in marks))
        return kept

    def _marked(self, run: RunFacts, mark: str) -> Array:
        if mark in ("gold_found", "gold_missed"):
            return retrieval_marks(run, self.scope.gold_pages)[mark]
        return citing(run) if mark == "cites" else run[mark]

    def _in_questions(self) -> Array:
        """Matched here, because SQLite ignores the case of ASCII letters alone, and stores options with escapes."""
        import numpy as np

        release, questions, words = self.scope.release, self.scope.questions, self.words.casefold()

        def read() -> list[str]:
            rows = release.questions.filter(form=questions.form).order_by("pk")
            texts = rows.values_list("options", "code", "stem", "reference")
            return [_searchable(*others, *options) for options, *others in texts]

        def named(rows: Iterable[tuple[Any, ...]]) -> list[int]:
            return [pk for pk, *texts in rows if words in _searchable(*texts)]

        texts = cached(
            ("texts", release.pk, questions.form), release.frozen_at, read, lambda texts: sum(map(len, texts))
        )
        pages = Page.objects.filter(pk__in=release.questions.values("page")).values_list("pk", "url", "title")
        bodies = Institution.objects.filter(jurisdiction__study=release.study_id).values_list("pk", "name")
        return (
            np.array([words in text for text in texts])
            | np.isin(questions.page, named(pages))
            | np.isin(questions.institution, named(bodies))
        )

    def _in_replies(self, phrase: Phrase, first: int, last: int) -> Array:
        """The latest search is kept for its next pages."""
        version = self.words, first, last, *(run.version for run in self.scope.all_runs + self.scope.hidden_runs)
        slot = "search", self.scope.release.pk
        return cached(slot, version, lambda: phrase.answers_between(first, last), lambda ids: ids.nbytes)


def _searchable(*texts: str) -> str:
    return "\n".join(map(normalise_space, texts)).casefold()
