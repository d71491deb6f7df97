"""Writing questions, in our format and in Inspect AI's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from civi.models import Member, Study
from civi.tables import Words
from curation.files.placing import PLACE_FIELDS, PlaceColumns
from validation.files.finding import first_written
from validation.files.question_records import SAME_IN_EVERY_REVISION
from validation.files.wording import OPTION_COLUMNS
from validation.former_places import former_places
from validation.models import Form, Question, Release, ReleasedQuestion
from validation.outcomes import current_questions

_AFTER_OPTIONS = (
    *("answer", "reference", "quotes", "source_url", "page_title", "language", *PLACE_FIELDS),
    *("model_used", "prompt_version"),
    *("validated_elsewhere", "releases", "revision", "revision_kind", "revision_note", "earlier_revisions"),
)
COLUMNS = ("id", "question", "options", *_AFTER_OPTIONS)
TABLE_COLUMNS = ("id", "question", *OPTION_COLUMNS, *_AFTER_OPTIONS)
INSPECT_COLUMNS = ("id", "input", "choices", "target", "metadata")

_OF_A_REVISION = [name for name in COLUMNS if name not in (*SAME_IN_EVERY_REVISION, "earlier_revisions")]

Json = dict[str, Any]


def question_rows(study: Study, release: Release | None, member: Member | None = None) -> Iterator[Json]:
    """The release's questions. Without one, all that passed the automatic checks, naming the releases they are in."""
    if release:
        return rows_of(study, release.questions.all(), naming=[], as_in=release)
    return rows_of(study, current_questions(study), naming=study.releases.order_by("pk"))


def rows_of(
    study: Study, questions: QuerySet[Question], *, naming: Iterable[Release], as_in: Release | None = None
) -> Iterator[Json]:
    """One row for each, which holds its earlier revisions too, because verdicts and releases refer to them.

    Questions have the ids, places and languages that the release `as_in` was frozen with, or else today's.
    """
    former = _as_frozen(as_in)
    releases: dict[int, list[Json]] = defaultdict(list)
    for release in naming:
        stated = {"name": release.name, "frozen_at": release.frozen_at, "content_hash": release.content_hash}
        items = release.items.values_list("question", "jurisdiction_name", "language", "question__language")
        for question, jurisdiction, then, now in items:
            releases[question].append(
                stated | {"jurisdiction": jurisdiction} | ({} if then == now else {"language": then})
            )
    place = PlaceColumns(study)
    revised = {row["pk"]: row for row in _revisions(study.questions.exclude(revised_by=None), place, releases)}
    for row in _revisions(questions, place, releases):
        earlier, revision, body = list[Json](), row, row["institution"]
        row |= former.get(row["pk"], {})
        while revision["revises"]:
            revision = revised[revision["revises"]]
            if revision["institution"] == body:
                revision |= {name: row[name] for name in ("institution", "short_name")}
            earlier.insert(0, {name: revision[name] for name in _OF_A_REVISION if revision[name] is not None})
        yield row | {"earlier_revisions": earlier or None}


def _as_frozen(release: Release | None) -> dict[int, Json]:
    """By question, the fields that may have changed since the release."""
    former = former_places(release)
    relabelled = release.items.exclude(language=F("question__language")) if release else ReleasedQuestion.objects.none()
    for pk, language in relabelled.values_list("question", "language"):
        former[pk] = former.get(pk, {}) | {"language": language or None}
    return former


def _revisions(questions: QuerySet[Question], place: PlaceColumns, releases: dict[int, list[Json]]) -> Iterator[Json]:
    as_stored = ("pk", "revises", "quotes", "validated_elsewhere", "revision")
    rows = questions.order_by(first_written(), "revision").values(
        *as_stored,
        *(
            "code",
            "stem",
            "options",
            "answer",
            "reference",
            "language",
            "model",
            "institution",
            "cell__division",
            "revision_kind",
            "revision_note",
        ),
        url=F("page__url"),
        title=F("page__title"),
        prompt_version=Coalesce("generation__prompt_version", "imported_prompt_version"),
    )
    for row in rows.iterator():
        yield {
            **{name: row[name] for name in as_stored},
            **{name: row[name] or None for name in ("reference", "prompt_version", "revision_kind", "revision_note")},
            **dict(zip(OPTION_COLUMNS, row["options"], strict=False)),
            **place(row["institution"], row["cell__division"]),
            "language": row["language"] or None,
            "id": row["code"],
            "question": row["stem"],
            "options": row["options"] or None,
            "answer": Words(row["answer"]) or None,
            "source_url": row["url"],
            "page_title": row["title"],
            "model_used": row["model"] or None,
            "releases": releases.get(row["pk"]),
        }


def inspect_rows(study: Study, release: Release | None, member: Member | None) -> Iterator[Json]:
    """The input names the jurisdiction, because stems often don't. Inspect wants each id once."""
    questions = release.questions.all() if release else current_questions(study)
    if release:
        names = dict(release.items.values_list("question", "jurisdiction_name"))
    else:
        places = {node.pk: node.full_name for node in study.jurisdictions.select_related("parent__parent")}
        names = {pk: places[jurisdiction] for pk, jurisdiction in questions.values_list("pk", "jurisdiction")}
    any_language = (release.items if release else questions).exclude(language="").exists()
    any_open = questions.filter(form=Form.OPEN).exists()
    former = _as_frozen(release)
    uses = Counter(former.get(pk, {}).get("id", code) for pk, code in questions.values_list("pk", "code"))
    for row in _revisions(questions, PlaceColumns(study), {}):
        row |= former.get(row["pk"], {})
        jurisdiction = names[row["pk"]]
        yield {
            "id": row["id"] if uses[row["id"]] == 1 else f"{row['id']} ({jurisdiction})",
            "input": f"Jurisdiction: {jurisdiction}\n\n{row['question']}",
            "choices": row["options"],
            "target": row["reference"] or list(row["answer"]),
            "metadata": {"page": row["source_url"], "jurisdiction": jurisdiction}
            | {name: row[name] for name in ("country", "level", "cofog", "institution")}
            | ({"language": row["language"] or ""} if any_language else {})
            | ({"form": Form.OPEN if row["reference"] else Form.CHOICE} if any_open else {}),
        }
