"""Keeping releases as they were frozen, and questions with their places, when places change or are merged."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, Model

from civi.audit import record
from civi.errors import Refused
from civi.files.problems import listed
from civi.models import Study
from curation.files.placing import PlaceColumns
from curation.geography import name_key
from curation.models import Cell, Institution, Jurisdiction
from validation.models import FormerPlace, Release, Share


def former_places(release: Release | None) -> dict[int, dict[str, Any]]:
    """The `id` and place fields that the release's questions had, by primary key. Empty while no place has changed."""
    return dict(release.former_places.values_list("question", "columns")) if release and release.place_changes else {}


def keep_released_places(study: Study) -> None:
    Study.lock(study.pk)
    for release in study.releases.filter(place_changes=0):
        place, rows = PlaceColumns(study), release.questions.values_list("pk", "code", "institution", "cell__division")
        FormerPlace.objects.bulk_create(
            FormerPlace(release=release, question_id=pk, columns={"id": code} | place(body, division))
            for pk, code, body, division in rows
        )
    study.releases.update(place_changes=F("place_changes") + 1)


def follow_merge(source: Model, target: Model) -> None:
    """Move the questions of a cell, body or jurisdiction that is about to be deleted."""
    if isinstance(source, Jurisdiction) and isinstance(target, Jurisdiction):
        _change_shared_ids(source, target)
        source.questions.update(jurisdiction=target)
    elif isinstance(source, Institution):
        source.questions.update(institution=target)
    elif isinstance(source, Cell):
        source.questions.update(cell=target)
        _move_queues(source, target)


def _merged_id(code: str, place_key: str) -> str:
    return f"{code}-{place_key.replace(' ', '-')}"


def ids_after_merges(code: str, spellings: Iterable[str], place: Jurisdiction) -> list[str]:
    """What a merge into `place` may have made of the id in a row that spells its place so."""
    merged = {key for node in place.lineage for key in node.former_keys}
    return [_merged_id(code, key) for text in spellings if merged and (key := name_key(text)) in merged]


def _change_shared_ids(source: Jurisdiction, target: Jurisdiction) -> None:
    """An id names one question in a place, so one that both use gains the name of the place that is merged away."""
    own, taken = (set(place.questions.values_list("code", flat=True)) for place in (source, target))
    kept = {place.key for place in target.lineage}
    key = next((place.key for place in source.lineage if place.key not in kept), source.key)
    new_ids = {code: _merged_id(code, key) for code in sorted(own & taken)}
    if used := sorted((own | taken).intersection(new_ids.values())):
        raise Refused(f"Shared ids would become {listed(used)}, which are in use too. Rename the place, then merge it.")
    for code, new_id in new_ids.items():
        source.questions.filter(code=code).update(code=new_id)
    if new_ids:
        summary = f"Changed ids of {source.full_name} that {target.full_name} uses too: {listed([*new_ids.values()])}"
        record(source.study, None, "questions.renamed", summary, ids=new_ids)


def _move_queues(source: Cell, target: Model) -> None:
    for share in Share.objects.filter(cell=source):
        kept, _ = Share.objects.get_or_create(
            validator=share.validator, cell=target, defaults={"edition": share.edition}
        )
        share.assignments.update(share=kept)
        counts = {name: F(name) + getattr(share, name) for name in ("assigned", "judged", "handed_in")}
        Share.objects.filter(pk=kept.pk).update(**counts)
