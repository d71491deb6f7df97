"""Correcting a page's title or language, and the name or place of the body that it belongs to."""

from collections.abc import Callable
from contextlib import suppress

from django.db import transaction
from django.db.models import ProtectedError, QuerySet

from civi.audit import record
from civi.languages import language_name, parse_language
from civi.models import Member, Study
from civi.strata import Level
from civi.text import counted
from curation.cells.signing import mark_changed
from curation.extraction.result import tidy
from curation.geography import name_key
from curation.jurisdictions import known_state
from curation.models import Institution, Page
from curation.page_languages import set_language
from curation.places import PlaceNames, Places, keep_releases

on_body_changed: list[Callable[[QuerySet[Page], Institution], str]] = []
"""Called before pages go to another body. Each returns what the curator should be told, or ""."""


def details_of(page: Page) -> dict[str, str]:
    _, state, city = page.institution.jurisdiction.names
    return {"title": page.title, "name": page.institution.name, "state": state, "city": city, "language": page.language}


@transaction.atomic
def correct_page(
    *,
    page: Page,
    title: str,
    name: str,
    state: str = "",
    city: str = "",
    whole_body: bool = False,
    language: str | None = None,
    page_only: bool = False,
    by: Member | None,
) -> list[str]:
    """Returns notes for the curator. With `whole_body`, the body's other pages are corrected too.

    Its questions take a new language with it, unless that is for the `page_only`.
    """
    study = Study.lock(page.study_id)
    page = study.pages.get(pk=page.pk)
    if language is not None and (tag := parse_language(language)) != page.language:
        set_language(page, tag, with_questions=not page_only)
        record(study, by, "page.corrected", f"Changed the language of {page.url}: {language_name(tag)}", page=page.pk)
    before = details_of(page)
    wanted = before | {"title": tidy(title), "name": tidy(name), "state": state, "city": tidy(city)}
    if wanted["title"] != page.title:
        study.pages.filter(pk=page.pk).update(title=wanted["title"])
        record(study, by, "page.corrected", f"Changed the title of {page.url} to “{wanted['title']}”", page=page.pk)
    if wanted | {"title": page.title} == before:
        return []
    country, level = page.cell.country, Level(page.cell.level)
    if state != before["state"]:
        state = state and known_state(country, state)
    names = PlaceNames(country.name, level, state, wanted["city"], wanted["name"])
    return _correct_body(page, names, whole_body, by)


def _correct_body(page: Page, names: PlaceNames, whole_body: bool, by: Member | None) -> list[str]:
    old, places, key = page.institution, Places(page.study), name_key(names.institution)
    was = f"{old} ({old.jurisdiction.full_name})"
    pages = old.pages.all() if whole_body else old.pages.filter(pk=page.pk)
    moves_all, count = not old.pages.exclude(pk__in=pages).exists(), pages.count()
    cells = set(pages.values_list("cell", flat=True)) | set(old.cells.values_list("pk", flat=True) if moves_all else ())
    in_same_place = places.jurisdiction(names) == old.jurisdiction
    namesakes = old.jurisdiction.institutions.filter(key=key).exclude(pk=old.pk)
    notes = []
    if in_same_place and key and (moves_all or key == old.key) and not namesakes.exists():
        keep_releases(page.study)
        old.name, old.key = names.institution, key
        old.save(update_fields=["name", "key"])
        new = old
    else:
        new = places.institution(names)
        notes = [note for hook in on_body_changed if (note := hook(pages, new))]
        pages.update(institution=new)
        new.cells.add(*cells)
        if moves_all:
            # Its domains would otherwise stay official for the wrong place.
            new.domains = list(dict.fromkeys([*new.domains, *old.domains]))
            new.save(update_fields=["domains"])
            old.cells.clear()
            with suppress(ProtectedError):  # Whatever is still in use stays.
                old.delete()
                old.jurisdiction.delete()
    mark_changed(*cells)
    summary = f"Corrected the body of {counted(count, 'page')} from {was} to {new} ({new.jurisdiction.full_name})"
    record(page.study, by, "page.corrected", summary, page=page.pk, institution=new.pk)
    return notes
