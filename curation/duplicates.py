"""Detecting duplicate pages: those joined by a redirect, and those with nearly the same text."""

from collections import Counter

from django.db.models import Q

from curation.models import Duplicate, Page, TextBand
from curation.similarity import NEAR_IDENTICAL, bands_of, runs_of, similarity

# A site may serve one text at thousands of addresses. A few of them are evidence enough.
_MAX_DUPLICATES = 5
_MAX_BAND_ROWS = 600


def find_duplicates(page: Page, text: str, *, is_first: bool) -> None:
    if not is_first:
        Duplicate.objects.filter(Q(page=page) | Q(other=page)).delete()
        TextBand.objects.filter(page=page).delete()
    runs = runs_of(text)
    bands = bands_of(runs)
    found: dict[int, float | None] = {**_alike(page, text, runs, bands), **dict.fromkeys(_same_page(page))}
    TextBand.objects.bulk_create(TextBand(study_id=page.study_id, page=page, value=band) for band in bands)
    Duplicate.objects.bulk_create(
        [
            Duplicate(study_id=page.study_id, page_id=one, other_id=other, similarity=share)
            for duplicate, share in found.items()
            for one, other in ((page.pk, duplicate), (duplicate, page.pk))
        ],
        update_conflicts=True,
        update_fields=["similarity"],
        unique_fields=["page", "other"],
    )


def pages_at(study_id: int, keys: list[str]) -> Q:
    """The pages that have one of these addresses, or redirect to one."""
    return Q(study=study_id, key__in=keys) | Q(study=study_id, final_key__in=keys)


def _same_page(page: Page) -> list[int]:
    others = Page.objects.filter(pages_at(page.study_id, [page.final_key or page.key])).exclude(pk=page.pk)
    return sorted(others.values_list("pk", flat=True)[:_MAX_DUPLICATES])


def _alike(page: Page, text: str, runs: set[int], bands: set[int]) -> dict[int, float]:
    sharing = TextBand.objects.filter(study=page.study_id, value__in=bands).values_list("page", flat=True)
    likeliest = [pk for pk, _ in Counter(sharing[:_MAX_BAND_ROWS]).most_common(_MAX_DUPLICATES)]
    texts = Page.objects.filter(pk__in=likeliest).values_list("pk", "snapshot__text") if likeliest else []
    shares = {pk: 1.0 if other == text else similarity(runs, runs_of(other or "")) for pk, other in texts}
    return {pk: share for pk, share in shares.items() if share >= NEAR_IDENTICAL}
