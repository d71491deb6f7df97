"""The columns that let a notebook group and explain answers without joining other files. Importing ignores them."""

from functools import cache
from typing import Any

from civi.statistics.proportions import share
from civi.strata import DIVISIONS
from evaluation import arise
from evaluation.models import Answer, Run
from evaluation.results.authority import Authority
from validation.former_places import former_places
from validation.models import Release

DETAILS = ("cofog", "function", "institution", "page", "date", "ahr")


class AnswerDetails:
    """The derived columns of the answers export.

    `details(run, answer, row)` gives the `DETAILS` of an exported row, and its `gold_retrieved`.
    """

    def __init__(self, release: Release) -> None:
        fields = ("cell__division", "institution__name", "page__url", "snapshot__final_url")
        self._questions = {pk: rest for pk, *rest in release.questions.values_list("pk", *fields)}
        self._former = former_places(release)
        self._authority = Authority(release.study)
        self._digests = cache(arise.page_digests)

    def __call__(self, run: Run, answer: Answer, row: dict[str, Any]) -> dict[str, Any]:
        division, institution, url, final_url = self._questions[answer.question_id]
        standings = [self._authority.standing(cited, answer.question.jurisdiction_id) for cited in answer.cited]
        return {
            "cofog": division,
            "function": DIVISIONS[division],
            "institution": self._former[answer.question_id]["institution"] if self._former else institution or None,
            "page": url,
            "date": run.started_on,
            "ahr": share(standings.count("authoritative"), len(standings)),
            "gold_retrieved": row["gold_retrieved"]
            if hasattr(answer, "diagnosis")
            else self._gold_retrieved(run, answer, row, (url, final_url or url)),
        }

    def _gold_retrieved(self, run: Run, answer: Answer, row: dict[str, Any], gold: tuple[str, str]) -> bool | None:
        if answer.retrieved_pages:  # The stored digests spare parsing every retrieved address again.
            return not _each(self._digests(gold)).isdisjoint(_each(bytes(answer.retrieved_pages)))
        if run.condition == Run.Condition.CLOSED_BOOK and not answer.searched:
            return False
        # A search with neither its query nor a result on record: an imported file left them out.
        if (answer.searched or run.condition == Run.Condition.RAG) and row["retrieved"] == [] and not row["queries"]:
            return None
        return arise.retrieved_page(gold, searched=answer.searched, retrieved=row["retrieved"], cited=answer.cited)


def _each(digests: bytes) -> set[bytes]:
    return {digests[at : at + arise.DIGEST_BYTES] for at in range(0, len(digests), arise.DIGEST_BYTES)}
