"""Keeping a study's cells in step with its divisions and countries."""

from itertools import product

from django.db.models import ProtectedError

from civi.errors import Refused
from civi.models import Study
from civi.strata import Level
from curation.geography import canonical_country, name_key
from curation.models import Cell, Jurisdiction


def lay_out_grid(study: Study) -> None:
    countries: dict[str, Jurisdiction] = {}
    for name in map(canonical_country, study.countries):
        if not name_key(name):
            raise Refused(f"“{name}” is not the name of a country.")
        countries[name_key(name)], _ = Jurisdiction.objects.get_or_create(
            study=study, parent=None, key=name_key(name), defaults={"name": name, "level": Level.FEDERAL}
        )
    study.countries = [country.name for country in countries.values()]
    study.save(update_fields=["countries"])

    missing = dict.fromkeys(product([country.pk for country in countries.values()], Level.values, study.divisions))
    for cell in study.cells.select_related("country"):
        if (cell.country_id, cell.level, cell.division) in missing:
            del missing[cell.country_id, cell.level, cell.division]
            continue
        try:
            cell.delete()
        except ProtectedError:
            raise Refused(f"The cell {cell} holds work, so its function and country must stay.") from None
    Cell.objects.bulk_create(
        Cell(study=study, country_id=country, level=level, division=division) for country, level, division in missing
    )


def cells_in_order(study: Study) -> list[Cell]:
    return sorted(study.cells.select_related("country"), key=lambda cell: cell.position)
