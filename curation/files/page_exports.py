"""Writing pages, as rows or as a source index."""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from civi.models import Member, Study
from civi.strata import DIVISIONS
from curation.files.placing import PLACE_FIELDS, PlaceColumns
from curation.models import Page, Snapshot

_OF_A_VERSION = ("taken_at", "final_url", "text", "structure")
PAGE_COLUMNS = ("url", "title", "language", *PLACE_FIELDS, "status", *_OF_A_VERSION, "earlier_versions")
INDEX_COLUMNS = ("country", "layer", "institutions")

_ORDER = ("cell__country__key", "cell__level", "institution__key", "institution", "cell__division", "pk")
_INSTITUTION = ("institution", "short_name", "state", "city", "city_title", "parent")


def _rows(study: Study, pages: QuerySet[Page], **fields: str) -> Iterator[dict[str, Any]]:
    place = PlaceColumns(study)
    rows = pages.order_by(*_ORDER).values_list("institution", "cell__division", *fields.values())
    for institution, division, *values in rows.iterator(chunk_size=100):
        yield dict(zip(fields, values, strict=True)) | place(institution, division)


def page_rows(study: Study, release: object, member: Member | None) -> Iterator[dict[str, Any]]:
    return rows_with_text(study, study.pages.all(), Snapshot.objects.all())


def rows_with_text(study: Study, pages: QuerySet[Page], versions: QuerySet[Snapshot]) -> Iterator[dict[str, Any]]:
    """Each page with the last of its `versions`. Questions may rest on the earlier ones, so its row holds them too."""
    rows = _rows(study, pages, pk="pk", url="url", title="title", language="language", status="status")
    while chunk := {row.pop("pk"): row for row in islice(rows, 100)}:
        texts: dict[int, list[dict[str, Any]]] = {pk: [] for pk in chunk}
        for page, *values in versions.filter(page__in=chunk).order_by("version").values_list("page", *_OF_A_VERSION):
            texts[page].append(dict(zip(_OF_A_VERSION, values, strict=True)))
        for pk, row in chunk.items():
            *earlier, latest = texts[pk] or [{}]
            yield row | latest | {"language": row["language"] or None, "earlier_versions": earlier or None}


def index_rows(study: Study, release: object, member: Member | None) -> Iterator[dict[str, Any]]:
    """One index for each country and level, as the authors have them."""
    rows = _rows(study, study.pages.filter(status=Page.Status.SELECTED), url="url", label="title", language="language")
    for (country, level), in_layer in groupby(rows, itemgetter("country", "level")):
        institutions = [
            {name: value for name, value in zip(_INSTITUTION, body, strict=True) if value}
            | {"pages": [_index_entry(page) for page in pages]}
            for body, pages in groupby(in_layer, itemgetter(*_INSTITUTION))
        ]
        yield {"country": country, "layer": level.capitalize(), "institutions": institutions}


def _index_entry(page: dict[str, Any]) -> dict[str, str]:
    entry = {"url": page["url"], "cell": page["cofog"], "cell_name": DIVISIONS[page["cofog"]], "label": page["label"]}
    return entry | ({"language": page["language"]} if page["language"] else {})
