"""Opening a file of requests as a table that DuckDB can scan, with the columns c0, c1 and so on."""

import csv
import gzip
import io
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from casework.analysis.cities._database import Database, literal, path_literal
from casework.analysis.cities._small_files import first_bytes, is_gzip, json_of, sheet_of
from civi.errors import Refused
from civi.tables import limits
from civi.tables.grids import HEADER_WITHIN_ROWS, header_likeness, is_blank
from civi.tables.rows import as_text
from civi.text import normalise_space

_HEAD_BYTES = 256 * 1024
_SAMPLE_ROWS = 500
_MOST_TO_REWRITE = 50 * limits.MEGABYTE
_MOST_COLUMNS = 1000


@dataclass(frozen=True)
class RequestFile:
    path: Path
    headers: list[str]
    scan: str
    """What follows FROM."""
    first_row: int
    """The number of the first record, as a spreadsheet would give it."""
    sample: list[Sequence[str | None]]
    is_rewritten: bool = False


def open_requests(database: Database, path: Path, known: Collection[str]) -> RequestFile:
    """`known` holds the keys of the headers that mark the header row."""
    import duckdb

    head = first_bytes(path, _HEAD_BYTES)
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        raise Refused(f"{path.name} is empty.")
    if head.startswith(b"PK") and path.suffix.lower() == ".zip":
        raise Refused(f"{path.name} is a zip. Unpack it, and give the files inside, gzipped if they are large.")
    try:
        if head.startswith(b"PAR1"):
            opened: RequestFile | None = _parquet(database, path)
        else:
            opened = _json(database, path) if start[:1] in b"[{" else _delimited(path, head, set(known))
    except duckdb.Error as error:
        return rewritten(database, path, known, error)
    if opened and len(opened.headers) > _MOST_COLUMNS:
        raise Refused(f"{path.name} has more than {_MOST_COLUMNS:,} columns. Delete those that are not needed.")
    return opened or rewritten(database, path, known)


def _compression(path: Path) -> str:
    return f"compression='{'gzip' if is_gzip(path) else 'uncompressed'}', hive_partitioning=false"


def _aliased(database: Database, path: Path, source: str, headers: list[str]) -> RequestFile:
    names = ", ".join(f"c{at}" for at in range(len(headers)))
    scan = f"(SELECT COLUMNS(*)::VARCHAR FROM {source} AS file({names}))"
    return RequestFile(path, headers, scan, 1, database.rows(f"FROM {scan} LIMIT {_SAMPLE_ROWS}"))


def _parquet(database: Database, path: Path) -> RequestFile:
    plain = path
    if is_gzip(path):
        with gzip.open(path) as packed, (plain := database.folder / uuid4().hex).open("wb") as file:
            shutil.copyfileobj(packed, file)
    source = f"read_parquet({path_literal(plain)}, hive_partitioning=false)"
    return _aliased(database, path, source, [name for name, *_ in database.rows(f"DESCRIBE FROM {source}")])


def _json(database: Database, path: Path) -> RequestFile | None:
    """Portals leave out the keys of empty values, so every record is asked for its keys."""
    arguments = f"{path_literal(path)}, format='auto', {_compression(path)}"
    keys = f"SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects({arguments}) ORDER BY 1"
    headers = [key for (key,) in database.rows(f"{keys} LIMIT {_MOST_COLUMNS + 1}") if key]
    if not headers or database.rows(f"SELECT count(*) FROM (FROM read_json_objects({arguments}) LIMIT 2)") == [(1,)]:
        return None
    columns = ", ".join(f"{literal(header)}: 'VARCHAR'" for header in headers)
    return _aliased(database, path, f"read_json({arguments}, records=true, columns={{{columns}}})", headers)


def _delimited(path: Path, head: bytes, known: set[str]) -> RequestFile | None:
    """None unless it starts as plain UTF-8 with rows of one length."""
    if len(head) == _HEAD_BYTES:
        head = head[: head.rfind(b"\n") + 1]
    with suppress(UnicodeDecodeError, csv.Error, ValueError):
        text = head.decode("utf-8-sig")
        grids = {mark: list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=mark), _SAMPLE_ROWS))
                 for mark in ",;\t|"}  # fmt: skip
        *_, above, mark = max(
            (header_likeness(cells, known), sum(len(row) == len(cells) for row in grid), len(cells), -at, mark)
            for mark, grid in grids.items()
            for at, cells in enumerate(grid[:HEADER_WITHIN_ROWS])
        )
        headers, *below = grids[mark][-above:]
        sample: list[Sequence[str | None]] = [row for row in below if len(row) == len(headers) and not is_blank(row)]
        if sample and len(headers) > 1 and "\x00" not in text and not re.search(f'[{mark}] +"', text[:2000]):
            columns = {f"c{at}": "VARCHAR" for at in range(len(headers))}
            scan = (
                f"read_csv({path_literal(path)}, auto_detect=false, header=false, skip={1 - above}, delim='{mark}', "
                f"""quote='"', escape='"', columns={columns}, buffer_size=8000000, {_compression(path)})"""
            )
            return RequestFile(path, [header.strip() for header in headers], scan, 2 - above, sample)
    return None


def rewritten(database: Database, path: Path, known: Collection[str], error: Exception | None = None) -> RequestFile:
    """A small file that DuckDB cannot scan, read as any other import is. `error` is why DuckDB could not."""
    content = first_bytes(path, _MOST_TO_REWRITE + 1)
    if len(content) > _MOST_TO_REWRITE or content.startswith(b"PAR1"):
        raise unreadable(path, error)
    wrapped = None
    if content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        with suppress(Refused):
            wrapped = _unwrapped(json_of(path))
    if wrapped:
        return _written(database, path, *wrapped, first_row=1)
    sheet = sheet_of(path, known)
    headers = [sheet.headers.get(key, key) for key in sheet.columns]
    rows = ([row.stored(key) for key in sheet.columns] for row in sheet.rows)
    return _written(database, path, headers, rows, first_row=sheet.rows[0].number)


def _unwrapped(document: Any) -> tuple[list[str], Iterable[Sequence[Any]]] | None:
    """The headers and rows inside a reply of CKAN's or Socrata's."""
    match document:
        case {"result": dict(result)}:
            return _unwrapped(result)
        case {"records": [dict(), *_] as records} if all(isinstance(record, dict) for record in records):
            headers = list(dict.fromkeys(key for record in records for key in record))
            return headers, ([record.get(key) for key in headers] for record in records)
        case {"fields": list(fields), "records": list(rows)} | {
            "meta": {"view": {"columns": list(fields)}}, "data": list(rows)
        } if {*map(type, fields)} == {dict} and {*map(type, rows)} == {list}:  # fmt: skip
            return [str(field.get("fieldName") or field.get("id")) for field in fields], rows
    return None


def _written(
    database: Database, path: Path, headers: list[str], rows: Iterable[Sequence[Any]], *, first_row: int
) -> RequestFile:
    table, width = f"file_{uuid4().hex}", len(headers)
    cells = ([as_text(cell) or None for cell in [*row, *[None] * width][:width]] for row in rows)
    database.store(table, {f"c{at}": "VARCHAR" for at in range(width)}, cells)
    return RequestFile(path, headers, table, first_row, database.rows(f"FROM {table} LIMIT {_SAMPLE_ROWS}"), True)


def check_whole(path: Path) -> None:
    """DuckDB takes a gzip file that is cut short for a shorter one."""
    if is_gzip(path):
        try:
            with gzip.open(path) as file:
                file.seek(0, io.SEEK_END)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Refused(f"{path.name} is damaged or cut short. Download it again.") from error


def unreadable(path: Path, error: Exception | None) -> Refused:
    """DuckDB's message without the row's content and the advice on its own options."""
    text = str(error or "")
    row = re.search(r"(?:CSV Error on Line:|in record/value|in line) (\d+)", text)
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        found = "more" if int(widths[2]) > int(widths[1]) else widths[2]
        cause = f"the header has {widths[1]} columns but this row has {found}."
    elif "Malformed JSON" in text:
        cause = "this is not valid JSON. The file may be cut short."
    elif "unterminated quote" in text:
        cause = "a double quote opens a cell but does not close it."
    elif not text or "unicode" in text or "maximum_object_size" in text:
        cause = "a file of this size must be Parquet, JSON records, or CSV in UTF-8 with rows of one length."
    elif "state machine" in text:
        cause = "its lines end in several ways, or a double quote is out of place."
    else:
        cause = normalise_space(re.sub(r"""["']/[^"']*["']""", "", text.splitlines()[0].split("Error: ", 1)[-1]))[:200]
    return Refused(f"{path.name}{f', row {row[1]}' if row else ''}: {cause}")
