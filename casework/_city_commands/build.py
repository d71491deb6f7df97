from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper
from django.db import transaction

from casework.analysis.cities.building import build_bundle
from casework.analysis.cities.bundle import QUIRKS, REASONS, Bundle
from casework.analysis.cities.families import read_families, read_unit_names
from casework.analysis.cities.inputs import DATE_ORDERS, ROLES, Choices, Inputs, Unanswered
from casework.analysis.cities.stored import store_bundle
from civi.commands import add_study_option
from civi.errors import Refused
from civi.studies import find_or_create_study

HELP = "Build a city’s bundle from its 311 records, and add it to the study."

_ADVICE = {
    "columns": f"Choose columns with --column ROLE=NAME. The roles are {', '.join(ROLES)}.",
    "date_order": "Give --date-order mdy or --date-order dmy.",
    "timezone": "Give it with --timezone.",
    "boundary_key": "Choose one with --boundary-key.",
    "families": "Give --families a file with the columns type and family.",
}


def _column(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals or role.strip().lower() not in ROLES:
        raise ArgumentTypeError(f"{text!r} is not ROLE=NAME with one of the roles {', '.join(ROLES)}")
    return role.strip().lower(), name.strip()


def add_arguments(parser: CommandParser) -> None:
    one: dict[str, Any] = {"type": Path, "metavar": "FILE"}
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add = parser.add_argument
    add("name", metavar="NAME", help="the city’s name, as tasks will give it")
    add("--requests", **one, **several, required=True, help="311 records: CSV, JSON or Parquet, gzipped or not")
    add("--column", **several, type=_column, metavar="ROLE=NAME", help=f"roles: {', '.join(ROLES)}")
    add("--families", **one, help="with the columns type and family; default: suggested from the types’ words")
    add("--weather", **one, **several, help="NOAA’s daily summaries")
    add("--boundaries", **one, help="the units’ shapes, as GeoJSON or TopoJSON")
    add("--boundary-key", default="", metavar="PROPERTY", help="the property that names a unit; default: inferred")
    add("--units", **one, help="with the columns name and unit, for names that match no boundary")
    add("--census", **one, help="ACS table B01003, by tract")
    add("--tracts", **one, help="where the tracts are: TIGER’s .dbf, GeoJSON, or a table of tracts and units")
    add("--timezone", default="", metavar="TZ", help="such as America/Chicago, for times with an offset")
    add("--date-order", default="", choices=DATE_ORDERS, help="for columns whose dates do not show it")
    add("--output", type=Path, metavar="DIR", help="also write the sixteen files here")
    add_study_option(parser)


def run(out: OutputWrapper, *, name: str, output: Path | None, study: str | None, **options: Any) -> None:
    if output and output.exists() and not output.is_dir():
        raise Refused(f"{output} is a file. Give the name of a folder.")
    inputs = Inputs(**{part: options[part] for part in ("requests", "weather", "boundaries", "census", "tracts")})
    choices = Choices(
        columns=dict(options["column"]),
        families=read_families(options["families"]) if options["families"] else None,
        units=read_unit_names(options["units"]) if options["units"] else {},
        **{choice: options[choice] for choice in ("timezone", "date_order", "boundary_key")},
    )
    with transaction.atomic():  # A wrong --study is found before the long work.
        find_or_create_study(study)
        transaction.set_rollback(True)
    try:
        bundle = _build(name, inputs, choices)
    except Unanswered as question:
        raise Refused(f"{question} {_ADVICE[question.choice]}") from question
    with transaction.atomic():
        into = find_or_create_study(study)
        stored = store_bundle(study=into, bundle=bundle, by=None)
        if output:
            bundle.write(output)
    out.write(f"{stored.name}, revision {stored.revision}, is in “{into.name}”{f' and in {output}' if output else ''}.")
    for line in _account(bundle, is_mapped=bool(choices.units)):
        out.write(f"  {line}")


def _build(name: str, inputs: Inputs, choices: Choices) -> Bundle:
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task("Opening the files", total=1)
        return build_bundle(name, inputs, choices, lambda step, done: bar.update(row, description=step, completed=done))


def _account(bundle: Bundle, *, is_mapped: bool) -> list[str]:
    manifest = bundle.manifest
    rows, coverage = manifest["rows"], manifest["coverage"]
    families = ", ".join(f"{name} {family['requests']:,}" for name, family in manifest["families"].items())
    return [
        f"Rows: {rows['read']:,} read, {rows['kept']:,} kept, {rows['read'] - rows['kept']:,} dropped",
        *(f"{count:>11,} dropped: {REASONS[reason].lower()}" for reason, count in rows["dropped"].items() if count),
        *(f"{count:>11,} kept: {QUIRKS[quirk]}" for quirk, count in manifest["quirks"].items() if count),
        f"Days: {coverage['start']} to {coverage['end']}",
        *(f"Missing: {gap['start']} to {gap['end']}" for gap in coverage["gaps"]),
        f"Units: {len(manifest['units']):,}. Families: {families}",
        *manifest["notes"],
        *(["To map those names to units, use --units."] if manifest["unmatched_units"] and not is_mapped else []),
        *(f"{why} Tasks that need {part} are left out." for part, why in manifest["absent"].items()),
    ]
