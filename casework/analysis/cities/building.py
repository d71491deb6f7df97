"""Building a city's bundle from its files. It needs no Django."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from casework.analysis.cities._database import open_database
from casework.analysis.cities._loading import open_sources
from casework.analysis.cities._reading import read_city
from casework.analysis.cities._request_files import check_whole
from casework.analysis.cities._summing import judge, sum_rows
from casework.analysis.cities._units import boundary_keys, inert
from casework.analysis.cities._writing import assemble
from casework.analysis.cities.bundle import REASONS, Bundle, Source
from casework.analysis.cities.families import family_name, name_key, suggest_family
from casework.analysis.cities.inputs import Choices, Inputs, Progress, Unanswered
from civi.errors import Refused
from civi.files.problems import listed
from civi.text import clean, normalise_space

_READING_SHARE = 0.8


def _unwatched(step: str, share: float) -> None:
    pass


def city_name(text: str) -> str:
    name = normalise_space(clean(text))
    if len(name) > 80 or not any(letter.isalnum() for letter in name):
        raise Refused("A city’s name needs a letter or a digit, and may have up to 80 characters.")
    return name


def build_bundle(name: str, inputs: Inputs, choices: Choices | None = None, progress: Progress = _unwatched) -> Bundle:
    """The same files and choices give the same bytes. Raises `Unanswered` if a choice is needed."""
    name, choices = city_name(name), choices or Choices()
    with open_database() as database, ThreadPoolExecutor(1) as pool:
        opened = open_sources(database, inputs.requests, choices)
        hashed = pool.submit(_sources, inputs)
        city = read_city(database, opened, inputs, choices, lambda step, share: progress(step, share * _READING_SHARE))
        sources = hashed.result()
        _refuse_copies([one for one, file in zip(sources, opened, strict=False) if "id" not in file.columns])
        decided = {name_key(kind): family_name(family) for kind, family in (choices.families or {}).items()}
        types: dict[str | None, tuple[str, str]] = {}
        for kind in city.types:
            if family := suggest_family(kind.name) if choices.families is None else decided.get(name_key(kind.name)):
                types |= dict.fromkeys(kind.texts, (inert(kind.name), family))
        if not types:
            commonest = listed([f"“{kind.name[:60]}”" for kind in city.types], 5)
            raise Unanswered("families", f"No request type has a family. The commonest types are {commonest}.")

        def later(step: str, share: float) -> None:
            progress(step, _READING_SHARE + share * (1 - _READING_SHARE))

        judge(database, types, city.unit_texts, city.units, city.is_place, later)
        sums = sum_rows(database)
    if not sums.kept:
        reasons = "; ".join(f"{REASONS[reason].lower()}: {rows:,}" for reason, rows in sums.dropped.items() if rows)
        raise Refused(" ".join([f"No row can be kept ({reasons}).", *city.units.notes]))
    notes = [note for source in opened for note in source.notes]
    if choices.families is None:
        notes.append("The families are those suggested by the types’ words. No person decided them.")
    return assemble(name, city, sums, sources, notes)


def survey(inputs: Inputs, choices: Choices, progress: Progress = _unwatched) -> dict[str, Any]:
    """What a curator decides on, as JSON: `files`, then either `question` or the types and the units."""
    with open_database() as database:
        opened = open_sources(database, inputs.requests, choices)
        found: dict[str, Any] = {"files": [source.preview() for source in opened]}
        try:
            city = read_city(database, opened, inputs, choices, progress)
        except Unanswered as question:
            return found | {"question": question.choice, "message": str(question), **question.details}
    return found | {
        "timezone": city.timezone,
        "types": [
            {"name": kind.name, "rows": kind.rows, "first": str(kind.first or ""), "last": str(kind.last or "")}
            for kind in city.types
        ],
        "units": [[unit.unit, unit.name] for unit in city.units.units if unit.shape is not None],
        "unmatched": city.units.unmatched.most_common(),
        "boundary_key": city.units.boundary_key,
        "keys": boundary_keys(city.areas) if city.areas else [],
    }


def _sources(inputs: Inputs) -> list[Source]:
    """The files of requests come first."""
    files: list[tuple[str, Path | None]] = [("requests", path) for path in inputs.requests]
    files += [("weather", path) for path in inputs.weather]
    files += [("boundaries", inputs.boundaries), ("census", inputs.census), ("tracts", inputs.tracts)]
    sources = []
    for role, path in files:
        if path:
            check_whole(path)
            with path.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            sources.append(Source(role=role, name=clean(path.name), sha256=sha256))
    return sources


def _refuse_copies(without_ids: list[Source]) -> None:
    seen: dict[str, Source] = {}
    for source in without_ids:
        if (first := seen.setdefault(source["sha256"], source)) is not source:
            raise Refused(f"{source['name']} is a copy of {first['name']} and has no ids, so it would count twice.")
