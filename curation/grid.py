"""Keeping a study's cells in step with its divisions and countries."""

from django.db.models import ProtectedError

from civi.errors import Refused
from civi.forms import MAX_COUNTRIES
from civi.models import Study
from civi.strata import Level
from curation._lookup import all_countries, create_country, named
from curation.geography import canonical_country, country_code, name_key, split_countries
from curation.models import Cell, Jurisdiction


def _one_by_one(texts: list[str], held: list[Jurisdiction]) -> list[str]:
    """A list of countries is split, unless the study has a country of that whole name."""
    keys = {key for country in held for key in (country.key, *country.former_keys)}
    return [name for text in texts for name in ([text] if name_key(text) in keys else split_countries(text) or [text])]


def made_up_countries(texts: list[str]) -> list[str]:
    """Those that ISO 3166 does not know."""
    return [name for name in _one_by_one(texts, []) if name_key(name) and not country_code(name)]


def lay_out_grid(study: Study) -> None:
    held, countries = all_countries(study), {}
    if len(names := _one_by_one(study.countries, held)) > max(MAX_COUNTRIES, len(study.countries)):
        raise Refused(f"A study can have at most {MAX_COUNTRIES} countries.")
    for name in names:
        if not name_key(name):
            raise Refused(f"“{name}” is not the name of a country.")
        country = named(held, name, canonical_country) or create_country(study, name)
        countries[country.pk] = country
    study.countries = [country.name for country in countries.values()]
    study.save(update_fields=["countries"])

    missing = dict.fromkeys(
        (country.pk, level, division)
        for country in countries.values()
        for level in Level.values
        if level not in country.levels_off
        for division in study.divisions
    )
    for cell in study.cells.select_related("country"):
        if (cell.country_id, cell.level, cell.division) in missing:
            del missing[cell.country_id, cell.level, cell.division]
            continue
        try:
            cell.delete()
        except ProtectedError:
            raise Refused(f"The cell {cell} holds work, so its function, level and country must stay.") from None
    Cell.objects.bulk_create(
        Cell(study=study, country_id=country, level=level, division=division) for country, level, division in missing
    )


def cells_in_order(study: Study) -> list[Cell]:
    return sorted(study.cells.select_related("country"), key=lambda cell: cell.position)
