"""Writing pages, as rows or as a source index."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from civi.models import Member, Study
from civi.strata import DIVISIONS
from curation.files.placing import PLACE_FIELDS, PlaceColumns
from curation.models import Page

PAGE_COLUMNS = ("url", "title", *PLACE_FIELDS, "status", "taken_at", "text")
INDEX_COLUMNS = ("country", "layer", "institutions")

_ORDER = ("cell__country__key", "cell__level", "institution__key", "institution", "cell__division", "pk")
_INSTITUTION = ("institution", "short_name", "state", "city")


def _rows(study: Study, pages: QuerySet[Page], **fields: str) -> Iterator[dict[str, Any]]:
    place = PlaceColumns(study)
    rows = pages.order_by(*_ORDER).values_list("institution", "cell__division", *fields.values())
    for institution, division, *values in rows.iterator(chunk_size=100):
        yield dict(zip(fields, values, strict=True)) | place(institution, division)


def page_rows(study: Study, release: object, member: Member | None) -> Iterator[dict[str, Any]]:
    snapshot = {"taken_at": "snapshot__taken_at", "text": "snapshot__text"}
    return _rows(study, study.pages.all(), url="url", title="title", status="status", **snapshot)


def index_rows(study: Study, release: object, member: Member | None) -> Iterator[dict[str, Any]]:
    """One index for each country and level, as the authors have them."""
    rows = _rows(study, study.pages.filter(status=Page.Status.SELECTED), url="url", label="title")
    for (country, level), in_layer in groupby(rows, itemgetter("country", "level")):
        institutions = [
            {name: value for name, value in zip(_INSTITUTION, body, strict=True) if value}
            | {"pages": [_index_entry(page) for page in pages]}
            for body, pages in groupby(in_layer, itemgetter(*_INSTITUTION))
        ]
        yield {"country": country, "layer": level.capitalize(), "institutions": institutions}


def _index_entry(page: dict[str, Any]) -> dict[str, str]:
    return {"url": page["url"], "cell": page["cofog"], "cell_name": DIVISIONS[page["cofog"]], "label": page["label"]}
