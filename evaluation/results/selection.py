"""The answers that the explorer's filters pick out. They read the same marks as the numbers that link here."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from django.db.models import Q
from django.http import QueryDict

from civi.text import clean, normalise_space
from evaluation.models import Answer
from evaluation.results.authority import citing
from evaluation.results.exhibit import full_name, listed
from evaluation.results.exhibits.wording import MODE_LABELS
from evaluation.results.facts import Array, RunFacts
from evaluation.results.memo import remembered
from evaluation.results.scope import Scope

MAX_SEARCH = 200
MARKS: dict[str, dict[str, str]] = {
    "outcome": {
        "scored": "Any scored",
        "right": "Right",
        "wrong": "Wrong",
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
        "cites": "Cites a URL",
        "gold_missed": "Failed, and missed the page",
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
        runs = scope.runs_in(scope.condition) if "condition" in scope.filters else scope.runs
        chosen = self._named("run")
        self.runs = [run for run in runs if run in chosen] if chosen else runs
        self.narrowings = list(self._narrowings())

    def _named(self, name: str) -> list[RunFacts]:
        ids = set(self.query.getlist(name))
        return [run for run in self.scope.all_runs if str(run.run.pk) in ids]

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
        masks = [self._kept(run, within) for run in self.runs]
        return np.divmod(np.flatnonzero(np.array(masks, dtype=bool).T), max(len(masks), 1))

    def _kept(self, run: RunFacts, within: Array) -> Array:
        kept = reduce(and_, (narrowing.keeps(run) for narrowing in self.narrowings), within)
        for marks in (self.marks["outcome"] or ["scored"], self.marks["mode"], self.marks["behaviour"]):
            if marks:
                kept = kept & reduce(or_, (citing(run) if mark == "cites" else run[mark] for mark in marks))
        return kept & self._in_replies(run) if self.words and self.in_replies and kept.any() else kept

    def _in_questions(self) -> Array:
        fields = ("code", "stem", "options", "page__url", "page__title", "institution__name")
        anywhere = reduce(or_, (Q(**{f"{field}__icontains": self.words}) for field in fields))
        return self.scope.questions.among(self.scope.release.questions.filter(anywhere).values_list("pk", flat=True))

    def _in_replies(self, run: RunFacts) -> Array:
        """Every reply must be read, so the latest search is kept for its next pages."""

        def search() -> Array:
            found = Answer.objects.filter(run=run.run, trace__reply__icontains=self.words)
            return run.questions.among(found.values_list("question", flat=True))

        return remembered(("search", run.run.pk), (self.words, run.version), search, len)
