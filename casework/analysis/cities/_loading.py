"""Reading the files of requests, each once, into the table `requests`. It holds no address and no free text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from casework.analysis.cities import _dates
from casework.analysis.cities._database import Database
from casework.analysis.cities._layouts import KNOWN_HEADERS, Layout, choose_columns, compact
from casework.analysis.cities._request_files import RequestFile, open_requests, rewritten, unreadable
from casework.analysis.cities.inputs import DATE_ORDERS, ROLES, Choices, Progress, Unanswered
from civi.errors import Refused
from civi.files.problems import listed
from civi.tables import header_key
from civi.tables.rows import place_at

DUPLICATE, TO_BE_DELETED = 1, 2
_PREVIEW_ROWS = 5
_DATED = ("opened", "closed")
_SIGNS = (_dates.SHOWS_ORDER, _dates.READS_TWO_WAYS, _dates.SHOWS_OTHER_ORDER)
_TABLE = """CREATE TABLE loaded (file SMALLINT, is_blank BOOL, has_id BOOL, hash UBIGINT, day DATE,
    has_closing BOOL, milliseconds BIGINT, type VARCHAR, unit VARCHAR, latitude DOUBLE, longitude DOUBLE,
    mark TINYINT, is_utc BOOL, opened_order TINYINT, closed_order TINYINT);
    CREATE VIEW requests AS SELECT rowid AS position, * FROM loaded WHERE NOT is_blank"""


@dataclass
class Source:
    """A file of requests, with the position of each role's column."""

    file: RequestFile
    layout: Layout | None
    columns: dict[str, int]
    notes: list[str] = field(default_factory=list)

    def header(self, role: str) -> str:
        return self.file.headers[self.columns[role]]

    def sample(self, role: str) -> list[str]:
        cells = (row[self.columns[role]] for row in self.file.sample) if role in self.columns else ()
        return [cell.strip() for cell in cells if cell and cell.strip()]

    def preview(self) -> dict[str, Any]:
        return {
            "name": self.file.path.name,
            "layout": self.layout.city if self.layout else "",
            "headers": self.file.headers,
            "rows": [[(cell or "")[:60] for cell in row] for row in self.file.sample[:_PREVIEW_ROWS]],
            "columns": {role: self.header(role) for role in ROLES if role in self.columns},
        }

    def place(self, index: int, role: str) -> str:
        return place_at(self.file.path.name, "", self.file.first_row + index, self.header(role))


def _known(choices: Choices) -> set[str]:
    return KNOWN_HEADERS | {header_key(name) for name in choices.columns.values() if name}


def open_sources(database: Database, paths: Sequence[Path], choices: Choices) -> list[Source]:
    files = [open_requests(database, path, _known(choices)) for path in paths]
    return [Source(file, *choose_columns(file.headers, choices.columns)) for file in files]


def check_columns(sources: Sequence[Source], choices: Choices, *, has_boundaries: bool) -> None:
    for role, name in choices.columns.items():
        if name and not any(compact(name) in map(compact, source.file.headers) for source in sources):
            file = sources[0].file
            raise Unanswered("columns", f"{file.path.name} has no column “{name}” for {role}. {_headers(file)}")
    for source in sources:
        name, has = source.file.path.name, source.columns.keys()
        if lacking := [role for role in ("opened", "type") if role not in has]:
            message = f"{name} is in no known layout, and no column is chosen for {' or '.join(lacking)}."
            raise Unanswered("columns", f"{message} {_headers(source.file)}")
        if "unit" not in has and not (has >= {"latitude", "longitude"} and has_boundaries):
            message = f"{name} needs a column for unit, or else latitude and longitude with a file of boundaries."
            raise Unanswered("columns", f"{message} {_headers(source.file)}")
        if rounded := next((id for id in source.sample("id") if re.fullmatch(r"\d[.,]\d+E\+\d+", id)), None):
            raise Refused(
                f"{name}, column “{source.header('id')}”: a spreadsheet has rounded the ids, as in {rounded}, "
                "so repeated requests cannot be told apart. Use the file as it was downloaded."
            )
    if len(cities := sorted({source.layout.city for source in sources if source.layout})) > 1:
        raise Refused(f"These files are in the layouts of {' and '.join(cities)}. Build one city at a time.")


def _headers(file: RequestFile) -> str:
    return f"Its columns are {listed([header[:60] for header in file.headers if header], 40)}."


def load(database: Database, sources: Sequence[Source], choices: Choices, timezone: str, progress: Progress) -> None:
    import duckdb

    database.rows(_TABLE)
    sizes = [source.file.path.stat().st_size for source in sources]
    for number, source in enumerate(sources):

        def report(share: float, number: int = number) -> None:
            done = sum(sizes[:number]) + share * sizes[number]
            progress(f"Reading {sources[number].file.path.name}", done / sum(sizes))

        report(0)
        try:
            _load_file(database, number, source, choices, timezone, report)
        except duckdb.InvalidInputException as error:
            if source.file.is_rewritten:
                raise unreadable(source.file.path, error) from error
            source.file = rewritten(database, source.file.path, _known(choices), error)
            source.layout, source.columns = choose_columns(source.file.headers, choices.columns)
            check_columns([source], Choices(), has_boundaries=True)
            _load_file(database, number, source, choices, timezone, report)


def _load_file(
    database: Database, number: int, source: Source, choices: Choices, timezone: str, report: Callable[[float], None]
) -> None:
    """Each column of dates is read in the order that its sample shows, and again if its later rows show the other."""
    orders = {role: _dates.order_shown(source.sample(role)) or choices.date_order or "mdy" for role in _DATED}
    own = f"FROM loaded WHERE file = {number}"
    for may_repeat in (True, False):
        database.run(f"INSERT INTO loaded BY NAME {_query(number, source, orders, timezone)}", report)
        firsts = ", ".join(f"min(rowid) FILTER ({role}_order = {sign})" for role in _DATED for sign in _SIGNS)
        [(start, rows, dated, utc, *found)] = database.rows(
            f"SELECT min(rowid), count_if(NOT is_blank), count(day), min(rowid) FILTER (is_utc), {firsts} {own}"
        )
        signs = {
            role: [None if at is None else at - start for at in found[3 * n :][:3]] for n, role in enumerate(_DATED)
        }
        wrong = [
            role
            for role, (shown, _, other) in signs.items()
            if _is_wrong(orders[role], choices.date_order, is_shown=shown is not None, other_is_shown=other is not None)
        ]
        if not (wrong and may_repeat):
            break
        orders |= {role: _dates.other_order(orders[role]) for role in wrong}
        database.rows(f"DELETE {own}")

    def cell(index: int, role: str) -> str:
        [(text,)] = database.rows(f"SELECT c{source.columns[role]} FROM {source.file.scan} LIMIT 1 OFFSET {index}")
        return f"{source.place(index, role)}: “{(text or '').strip()[:40]}”"

    if "id" not in source.columns:
        source.notes.append(f"{source.file.path.name} has no column of ids, so a repeated request counts again.")
    if not rows:
        raise Refused(f"{source.file.path.name} has no rows.")
    if not dated:
        raise Unanswered("columns", f"{cell(0, 'opened')} is not a date such as 2025-03-31 14:05, nor is any below it.")
    for role, (shown, two_ways, other) in signs.items():
        order = DATE_ORDERS[orders[role]]
        if not choices.date_order and shown is not None and other is not None:
            message = f"{cell(other, role)} cannot be read {order}, as row {source.file.first_row + shown} must be."
            raise Unanswered("date_order", f"{message} If an order is chosen, dates that do not fit it are not used.")
        if not choices.date_order and shown is None and two_ways is not None:
            message = "could have the month first or the day first, and no date in its column shows which."
            raise Unanswered("date_order", f"{cell(two_ways, role)} {message}")
        if shown is not None and choices.date_order not in ("", orders[role]):
            source.notes.append(f"{source.place(shown, role)} shows that its column is {order}, so it was read so.")
    if utc is not None and not timezone:
        message = "is in UTC, so the city’s time zone is needed to find its local day."
        raise Unanswered("timezone", f"{cell(utc - start, 'opened')} {message}")


def _is_wrong(order: str, chosen: str, *, is_shown: bool, other_is_shown: bool) -> bool:
    """The dates decide if they show one order. If they show both or neither, the person's choice does."""
    return other_is_shown if is_shown != other_is_shown else chosen not in ("", order)


def _query(number: int, source: Source, orders: dict[str, str], timezone: str) -> str:
    cells = {role: f"c{source.columns[role]}" if role in source.columns else "NULL" for role in (*ROLES, "status")}
    texts = [f"{cell}::VARCHAR AS {role}_text" for role, cell in cells.items()]
    rows = f"SELECT {', '.join(texts)} FROM {source.file.scan}"
    for role in _DATED:
        rows = _dates.with_dates(rows, role, source.sample(role), orders[role], timezone)
    place = {role: _degrees(f"{role}_text") for role in ("latitude", "longitude")}
    if cells["latitude"] == cells["longitude"]:  # One column holds both, and in WKT or GeoJSON longitude is first.
        numbers, swapped = r"regexp_extract_all(latitude_text, '-?\d+\.?\d*')", "(latitude_text ILIKE '%point%')::INT"
        place = {"latitude": f"{numbers}[1 + {swapped}]::DOUBLE", "longitude": f"{numbers}[2 - {swapped}]::DOUBLE"}
    is_flag = "status" in source.columns and "duplicate" in header_key(source.header("status"))
    duplicate = "IN ('true', 't', 'yes', 'y', '1', '1.0')" if is_flag else "LIKE 'duplicate%'"
    # A spreadsheet pads an id, and pandas gives it a decimal.
    id = """CASE WHEN id_text LIKE ' %' OR id_text LIKE '% ' THEN trim(id_text)
                 WHEN id_text LIKE '%.0' THEN regexp_replace(id_text, '^(\\d+)\\.0$', '\\1') ELSE id_text END"""
    rows = f"""SELECT *, {place["latitude"]} AS latitude, {place["longitude"]} AS longitude,
        CASE WHEN id_text NOT IN ('', ' ', 'NA', 'N/A', 'nan', 'NaN', 'NULL', 'null') THEN {id} END AS id
        FROM ({rows})"""
    return f"""
        SELECT {number} AS file, id IS NOT NULL AS has_id, opened::DATE AS day, unit_text AS unit,
            coalesce(type_text, '') AS type,
            CASE WHEN opened IS NULL THEN trim(concat({", ".join(f"{role}_text" for role in ROLES)})) = ''
                 ELSE false END AS is_blank,
            md5_number(coalesce(id, concat_ws('|', opened, trim(type_text), trim(unit_text), latitude, longitude)))
                >> 64 AS hash,
            CASE WHEN closed IS NOT NULL THEN true WHEN closed_text IS NULL THEN false
                 ELSE lower(trim(closed_text)) NOT IN ('', 'na', 'n/a', 'nat', 'nan', 'null', 'none')
            END AS has_closing,
            CASE WHEN closed IS NOT NULL THEN
                coalesce(epoch_ms(closed_utc) - epoch_ms(opened_utc), epoch_ms(closed) - epoch_ms(opened))
            END AS milliseconds,
            CASE WHEN status_text IN ('false', 'False', 'Closed', 'Open') THEN 0
                 WHEN lower(trim(status_text)) {duplicate} THEN {DUPLICATE}
                 WHEN status_text = 'TO BE DELETED' THEN {TO_BE_DELETED} ELSE 0 END AS mark,
            opened_utc = opened AS is_utc, latitude, longitude, opened_order, closed_order
        FROM ({rows})"""


def _degrees(text: str) -> str:
    return f"coalesce(try_cast({text} AS DOUBLE), try_cast(translate({text}, ',−', '.-') AS DOUBLE))"
