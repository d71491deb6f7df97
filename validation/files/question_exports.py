"""Writing questions, in our format and in Inspect AI's."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import F

from civi.models import Member, Study
from civi.tables import Words
from curation.files.placing import PLACE_FIELDS, PlaceColumns
from validation.files.wording import OPTION_COLUMNS
from validation.models import Release
from validation.outcomes import current_questions

_AFTER_OPTIONS = ("answer", "quotes", "source_url", "page_title", *PLACE_FIELDS, "model_used", "prompt_version")
COLUMNS = ("id", "question", "options", *_AFTER_OPTIONS)
TABLE_COLUMNS = ("id", "question", *OPTION_COLUMNS, *_AFTER_OPTIONS)
INSPECT_COLUMNS = ("id", "input", "choices", "target", "metadata")


def question_rows(study: Study, release: Release | None, member: Member | None = None) -> Iterator[dict[str, Any]]:
    """The release's questions, or without one all that passed the automatic checks, whatever their verdicts."""
    place = PlaceColumns(study)
    questions = release.questions.all() if release else current_questions(study)
    fields = ("pk", "code", "stem", "options", "answer", "quotes", "model", "institution", "cell__division")
    related = {"url": F("page__url"), "title": F("page__title"), "prompt_version": F("generation__prompt_version")}
    for row in questions.order_by("pk").values(*fields, **related).iterator():
        yield {
            "pk": row["pk"],
            "id": row["code"],
            "question": row["stem"],
            "options": row["options"],
            **dict(zip(OPTION_COLUMNS, row["options"], strict=True)),
            "answer": Words(row["answer"]),
            "quotes": row["quotes"],
            "source_url": row["url"],
            "page_title": row["title"],
            **place(row["institution"], row["cell__division"]),
            "model_used": row["model"] or None,
            "prompt_version": row["prompt_version"],
        }


def inspect_rows(study: Study, release: Release | None, member: Member | None) -> Iterator[dict[str, Any]]:
    """The input names the jurisdiction, because stems often don't. Inspect wants each id once."""
    questions = release.questions.all() if release else current_questions(study)
    if release:
        names = dict(release.items.values_list("question", "jurisdiction_name"))
    else:
        places = {node.pk: node.full_name for node in study.jurisdictions.select_related("parent__parent")}
        names = {pk: places[jurisdiction] for pk, jurisdiction in questions.values_list("pk", "jurisdiction")}
    uses = Counter(questions.values_list("code", flat=True))
    for row in question_rows(study, release):
        jurisdiction = names[row["pk"]]
        yield {
            "id": row["id"] if uses[row["id"]] == 1 else f"{row['id']} ({jurisdiction})",
            "input": f"Jurisdiction: {jurisdiction}\n\n{row['question']}",
            "choices": row["options"],
            "target": list(row["answer"]),
            "metadata": {"page": row["source_url"], "jurisdiction": jurisdiction}
            | {name: row[name] for name in ("country", "level", "cofog", "institution")},
        }
