"""Keeping releases as they were frozen, and questions with their places, when a lead renames or merges places."""

from typing import Any

from django.db.models import F, Model

from civi.errors import Refused
from civi.files.problems import listed
from civi.models import Study
from curation.files.placing import PlaceColumns
from curation.models import Cell, Institution, Jurisdiction
from validation.models import FormerPlace, Release, Share


def former_places(release: Release | None) -> dict[int, dict[str, Any]]:
    """The place fields that the release's questions had, by their ids. It is empty while no place has changed."""
    return dict(release.former_places.values_list("question", "columns")) if release and release.place_changes else {}


def keep_released_places(study: Study) -> None:
    place = PlaceColumns(study)
    for release in study.releases.filter(place_changes=0):
        rows = release.questions.values_list("pk", "institution", "cell__division")
        FormerPlace.objects.bulk_create(
            FormerPlace(release=release, question_id=pk, columns=place(body, division)) for pk, body, division in rows
        )
    study.releases.update(place_changes=F("place_changes") + 1)


def follow_merge(source: Model, target: Model) -> None:
    """Move the questions of a cell, body or jurisdiction that is about to be deleted."""
    if isinstance(source, Jurisdiction) and isinstance(target, Jurisdiction):
        shared = source.questions.filter(code__in=target.questions.values("code")).values_list("code", flat=True)
        if ids := sorted(set(shared)):
            raise Refused(
                f"{source.full_name} and {target.full_name} cannot be merged: an id names one question in a place, "
                f"and both have {listed(ids)}."
            )
        source.questions.update(jurisdiction=target)
    elif isinstance(source, Institution):
        source.questions.update(institution=target)
    elif isinstance(source, Cell):
        source.questions.update(cell=target)
        _move_queues(source, target)


def _move_queues(source: Cell, target: Model) -> None:
    for share in Share.objects.filter(cell=source):
        kept, _ = Share.objects.get_or_create(
            validator=share.validator, cell=target, defaults={"edition": share.edition}
        )
        share.assignments.update(share=kept)
        counts = {name: F(name) + getattr(share, name) for name in ("assigned", "judged", "handed_in")}
        Share.objects.filter(pk=kept.pk).update(**counts)
