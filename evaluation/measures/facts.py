"""A release's questions and each run's answers, as arrays with one place for each question."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import connection
from django.db.models import Case, Count, Func, IntegerField, OuterRef, Q, QuerySet, Subquery, Sum, When

from civi.caching import cached, cached_many
from civi.grouping import grouped
from civi.languages import primary_language
from evaluation import arise
from evaluation.arise import Mode
from evaluation.models import Answer, Diagnosis, Grade, Run
from validation.models import Form, Release

if TYPE_CHECKING:
    from numpy import ndarray as Array
else:
    Array = Any

_Truths = dict[bool | None, Array]
"""Where something is true, where it is false, and where it is unknown."""

# What each mark on an answer means, for the arrays and for the totals alike.
_MARKS = {
    "right": Q(correct=True),
    "searched": Q(searched=True),
    "search_unknown": Q(searched=None),
    "cut_off": Q(cut_off=True),
    "no_selection": Q(letters=""),
    "unread": Q(letters=None, grade=None),
    "incomplete": Q(grade=Grade.INCOMPLETE),
    "wrong_claim": Q(grade=Grade.WRONG),
    "declined": Q(grade=Grade.DECLINED),
}
# Fetching a column costs more than adding several up, and reading answers is much of a first page's time.
_FLAGS = reduce(add, (Case(When(rule, then=2**bit), default=0) for bit, rule in enumerate(_MARKS.values())))
_INJECTED_UNREAD = Case(When(injected__letters=None, injected__grade=None, then=1), default=0)


class Questions(NamedTuple):
    """A release's questions of one form. Ids, in the order of the questions' own."""

    ids: Array
    cell: Array
    jurisdiction: Array
    institution: Array
    page: Array
    cluster: Array
    """Pages, numbered from 0."""
    form: str = Form.CHOICE

    def among(self, ids: Any) -> Array:
        import numpy as np

        return np.isin(self.ids, ids if isinstance(ids, np.ndarray) else list(ids))


class Answers(NamedTuple):
    ids: Array
    marks: dict[str, Array]


def _numbers(rows: QuerySet[Any], *fields: Any) -> Array:
    """One array for each field, with NaN for null. Read past the ORM, whose converters would double the time."""
    import numpy as np

    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*fields).query.sql_with_params())
        return np.array(cursor.fetchall(), dtype=float).reshape(-1, len(fields)).T


def questions_of(release: Release, form: str = "") -> Questions:
    """Those of one form: the release's first, unless one is named."""
    form = form or release.forms[0]

    def read() -> Questions:
        import numpy as np

        rows = release.questions.filter(form=form).order_by("pk")
        ids, cell, jurisdiction, institution, page = _numbers(
            rows, "pk", "cell", "jurisdiction", "institution", "page"
        ).astype(int)
        return Questions(ids, cell, jurisdiction, institution, page, np.unique(page, return_inverse=True)[1], form)

    version = release.frozen_at, release.place_changes
    return cached(("questions", release.pk, form), version, read, lambda found: 6 * found.ids.nbytes)


def languages_of(release: Release, questions: Questions) -> dict[str, Array]:
    """Where each language's questions are, as released and without regions. Empty if none has a language."""

    def read() -> dict[str, Array]:
        rows = release.items.filter(question__form=questions.form).values_list("question", "language")
        ids = grouped(rows, lambda row: primary_language(row[1])) if rows.exclude(language="").exists() else {}
        return {language: questions.among(pk for pk, _ in own) for language, own in ids.items()}

    slot = "languages", release.pk, questions.form
    return cached(slot, release.frozen_at, read, lambda found: len(found) * len(questions.ids))


@dataclass(eq=False)
class RunFacts:
    """A run's answers. `run["right"]` is true at each question that it got right; `_marks` has the other names."""

    run: Run
    questions: Questions
    scored: int
    version: tuple[Any, ...]
    retry_ids: list[int]
    name: str = ""

    def __getitem__(self, mark: str) -> Array:
        return self.answers.marks[mark]

    @property
    def unscored(self) -> int:
        return self.run.size - self.scored

    @property
    def is_agentic(self) -> bool:
        """Whether it was free to search, with our tool or its provider's."""
        return self.run.may_search

    @cached_property
    def answers(self) -> Answers:
        return cached(
            ("answers", self.run.pk),
            self.version,
            self._read,
            lambda found: sum(array.nbytes for array in [found.ids, *found.marks.values()]),
        )

    def spent(self, field: str) -> Array:
        """Each answer's `cost` or `seconds`, with NaN where it is unknown."""
        return cached(
            (field, self.run.pk),
            self.version,
            lambda: self._aligned(self.run.answers.all(), "question", [field])[field],
            lambda amounts: amounts.nbytes,
        )

    def _read(self) -> Answers:
        found = self._aligned(self.run.answers.all(), "question", ["pk", _FLAGS])
        found |= {mark: found[_FLAGS] // 2**bit % 2 for bit, mark in enumerate(_MARKS)}
        fields = ["injected__correct", "gold_retrieved", "gold_cited", "evidence_shown", _INJECTED_UNREAD]
        found |= self._aligned(Diagnosis.objects.filter(answer__run=self.run), "answer__question", fields)
        retries = Answer.objects.filter(run=max(self.retry_ids, default=0))
        found["retry_correct"] = self._aligned(retries, "question", ["correct"])["correct"]
        subset = self.run.subset
        asked = self.questions.among(subset.questions.values_list("pk", flat=True) if subset else self.questions.ids)
        return Answers(found["pk"], self._marks(found, asked))

    def _aligned(self, rows: QuerySet[Any], question: str, fields: list[Any]) -> dict[Any, Array]:
        import numpy as np

        ids, *columns = _numbers(rows, question, *fields)
        places, aligned = self.questions.ids.searchsorted(ids), {}
        for field, column in zip(fields, columns, strict=True):
            aligned[field] = np.full(len(self.questions.ids), np.nan)
            aligned[field][places] = column
        return aligned

    def _marks(self, found: dict[Any, Array], asked: Array) -> dict[str, Array]:
        scored, wrong, searched = found["pk"] > 0, found["right"] == 0, found["searched"] == 1
        failed = wrong & self.is_agentic
        injected = found["injected__correct"]
        diagnosed = failed & (injected >= 0)
        not_searched = scored & ~searched & (found["search_unknown"] == 0)
        searches = {True: searched, False: not_searched, None: found["search_unknown"] == 1}
        modes = _modes(failed, _truths(injected), searches, _truths(found["gold_retrieved"]))
        by_cited_rule = _modes(failed, _truths(injected), searches, _truths(found["gold_cited"]))
        return {
            "asked": asked,
            "scored": scored,
            "unscored": asked & ~scored,
            **{mark: found[mark] == 1 for mark in _MARKS},
            "wrong": wrong,
            "not_searched": not_searched,
            **{mode.value: mask for mode, mask in modes.items()},
            "diagnosed": diagnosed,
            "injected_unread": diagnosed & (found[_INJECTED_UNREAD] == 1),
            "retrieval_bound": modes[Mode.SEARCH_BYPASS] | modes[Mode.RETRIEVAL],
            "evidence_shown": diagnosed & (found["evidence_shown"] == 1),
            "evidence_not_shown": diagnosed & (found["evidence_shown"] == 0),
            "evidence_unknown": diagnosed & ~(found["evidence_shown"] >= 0),
            "retrieval_if_cited": by_cited_rule[Mode.RETRIEVAL],
            "grounding_if_cited": by_cited_rule[Mode.GROUNDING],
            "retry_right": failed & (found["retry_correct"] == 1),
            "retry_wrong": failed & (found["retry_correct"] == 0),
        }


def _truths(values: Array) -> _Truths:
    return {True: values == 1, False: values == 0, None: ~(values >= 0)}


def _modes(failed: Array, injected: _Truths, searched: _Truths, gold: _Truths) -> dict[Mode, Array]:
    """`arise.classify`, for every failure at once."""
    modes = dict.fromkeys(Mode, failed & False)
    for correct, did_search, found_gold in product(injected, searched, gold):
        mode = arise.classify(injected_correct=correct, searched=did_search, gold_retrieved=found_gold)
        modes[mode] = modes[mode] | failed & injected[correct] & searched[did_search] & gold[found_gold]
    return modes


def runs_of(release: Release, questions: Questions, *, with_hidden: bool = False) -> list[RunFacts]:
    """The release's main runs on the form of these questions, oldest first."""
    runs = _with_counts(release.runs.filter(form=questions.form))
    retries = grouped((run for run in runs if run.may_search), lambda run: run.parent_id)
    versions = _versions(runs)
    return [
        RunFacts(run, questions, run.scored, versions[run.pk], [retry.pk for retry in retries.get(run.pk, [])])
        for run in runs
        if run.parent_id is None and (with_hidden or not run.hidden)
    ]


def totals_of(runs: Sequence[Run]) -> dict[int, dict[str, Any]]:
    """By run id: its count of each mark and its known cost, summed by the database. Runs without answers are absent."""
    wanted = {run.pk for run in runs}
    counted = _with_counts(Run.objects.filter(Q(pk__in=wanted) | Q(parent__in=wanted)))
    by_run = _versions(counted)
    versions = {("totals", run.pk): by_run[run.pk] for run in counted if run.scored and run.pk in wanted}

    def read(slots: list[tuple[str, int]]) -> dict[Any, dict[str, Any]]:
        sums = {f"total_{mark}": Count("pk", filter=rule) for mark, rule in _MARKS.items()}
        rows: QuerySet[Any, Any] = Answer.objects.filter(run__in=[pk for _, pk in slots]).values("run")
        diagnosed = Count("diagnosis", filter=~_MARKS["right"])
        rows = rows.annotate(scored=Count("pk"), diagnosed=diagnosed, priced=Count("cost"), spent=Sum("cost"), **sums)
        return {("totals", row["run"]): {name.removeprefix("total_"): row[name] for name in row} for row in rows}

    return {pk: totals for (_, pk), totals in cached_many(versions, read, lambda _: 0).items()}


def _with_counts(runs: QuerySet[Run]) -> list[Any]:
    # Counting each run's answers by itself takes half as long as grouping them all.
    own = Answer.objects.filter(run=OuterRef("pk")).values(total=Func(template="COUNT(*)", output_field=IntegerField()))
    return list(runs.select_related("subset").annotate(scored=Subquery(own)).order_by("pk"))


def _versions(counted: list[Any]) -> dict[int, tuple[Any, ...]]:
    """By run id, what changes whenever its figures do: the counts and `scores_version` of the run and its children.

    That is enough because answers are only ever added, and a diagnosis is saved with its injected answer.
    """
    children = grouped(counted, lambda run: run.parent_id)
    return {
        run.pk: tuple((own.created_at, own.scores_version, own.scored) for own in [run, *children.get(run.pk, [])])
        for run in counted
    }
