"""A release's questions as tables. Only the columns that are named here are published."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from civi.languages import primary_language
from civi.publishing import markdown
from civi.publishing.publishers import Column, Dataset, Table
from civi.text import counted
from evaluation.files.bundle.card import cell_table
from evaluation.measures.staleness import stale_count
from evaluation.results.methods import validation_methods
from validation.files.question_exports import question_rows
from validation.models import Question, Release

METHOD = (
    "The method is that of “CIVI: A Framework for Diagnosing Search Agent Failures in Civic Information” "
    "(Liu, Zhong, Zhang and Li, 2026)."
)
_ASKED = [
    Column("id", "Unique within its jurisdiction."),
    Column("jurisdiction", "Tell it to whoever answers: a question often does not name its place."),
    Column("question", "The question."),
]
_OPTIONS = Column("options", "Eight options, A to H, of which one or more are correct.", is_list=True)
_ANSWER = Column("answer", "The letters of the correct options. Only exactly these count as right.", is_list=True)
_REFERENCE = Column("reference", "The reference answer, against which a judge grades a reply.")
_QUOTES = Column("quotes", "The passages of the source page that support the answer.", is_list=True)
_SOURCE = [
    Column("language", "A BCP 47 tag, if it is known."),
    Column("source_url", "The official page. Cluster intervals by it, and do not show it to whoever answers."),
    Column("page_title", "That page’s title."),
    Column("institution", "That page’s publisher."),
    Column("country", "The country."),
    Column("state", "The state, province or the like, if any."),
    Column("city", "The city or other local government, if any."),
    Column("parent", "A government between that and the state, if any."),
    Column("level", "federal, state or local."),
    Column("level_name", "The country’s own name for the level, if it has one."),
    Column("cofog", "The function of government, as a COFOG division."),
]


def dataset(release: Release, ids: Collection[int], *, with_answers: bool) -> Dataset:
    told = dict(release.items.values_list("question", "jurisdiction_name"))
    rows: list[dict[str, Any]] = [
        row | {"jurisdiction": told[row["pk"]]} for row in question_rows(release.study, release) if row["pk"] in ids
    ]
    choice = [row | {"answer": list(row["answer"])} for row in rows if not row["reference"]]
    open_ones = [row for row in rows if row["reference"]]
    pages = {row["source_url"]: row["institution"] for row in rows}
    origins = Counter(origin for pk, origin in release.questions.values_list("pk", "origin") if pk in ids)
    return Dataset(
        summary=f"{counted(len(rows), 'question')} about government services, from {counted(len(pages), 'page')}, "
        f"for testing whether AI search agents give people correct information. {METHOD}",
        tables=[
            Table("multiple_choice", [*_ASKED, _OPTIONS, *[_ANSWER, _QUOTES] * with_answers, *_SOURCE], choice),
            Table("open", [*_ASKED, *[_REFERENCE, _QUOTES] * with_answers, *_SOURCE], open_ones),
        ],
        contents=[
            cell_table(rows),
            f"Origin: {', '.join(f'{number:,} {origin}' for origin, number in sorted(origins.items()))}. "
            f"Labelled as validated elsewhere: {sum(row['validated_elsewhere'] for row in rows):,}.",
            *(f"{name}, over the whole study: {text}" for name, text in validation_methods(release.study) if text),
            f"Stale when this was written: {stale:,} of the whole release. A supporting quote had left its page, so "
            "an answer that is right today may be scored wrong."
            if (stale := stale_count(release))
            else "",
            "Scores on multiple-choice and open questions mean different things. Never pool them."
            * bool(choice and open_ones),
        ],
        answers=[
            "Every question here has its gold or reference answer, and its supporting quotes. A search agent can find "
            "this folder once it is public, so keep its address out of the agent’s search results. The answers were "
            "those of the pages when the questions were written, and are not advice."
            if with_answers
            else "Gold answers, reference answers and supporting quotes are left out, so that a search agent cannot "
            "find them. Ask the authors to score your replies."
        ],
        sources=[
            "The questions rest on pages of these institutions, whose text and quotes stay under their own terms. "
            "No page is here in full.",
            markdown.table(["Institution", "Pages"], sorted(Counter(pages.values()).items())),
        ],
        languages=sorted({primary_language(row["language"]) for row in rows if row["language"]}),
        imported=Question.Origin.IMPORTED in origins,
    )
