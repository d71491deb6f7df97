"""Reading the files that fit in memory, compressed with gzip or not."""

import gzip
import json
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from civi.errors import Refused
from civi.tables import Sheet, limits, read_sheets
from civi.tables.reading import read_text
from civi.text import clean_json


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def first_bytes(path: Path, count: int) -> bytes:
    try:
        with (gzip.open if is_gzip(path) else open)(path, "rb") as file:
            return file.read(count)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Refused(f"{path.name} is damaged or cut short. Download it again.") from error


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    if not is_gzip(path):
        yield path
        return
    with TemporaryDirectory(prefix="civi-city-") as folder:
        (plain := Path(folder, "unpacked")).write_bytes(first_bytes(path, limits.MAX_FILE_BYTES + 1))
        yield plain


def text_of(path: Path) -> str:
    with unpacked(path) as plain:
        return read_text(plain, name=path.name)


def json_of(path: Path) -> Any:
    try:
        return clean_json(json.loads(text_of(path)))
    except json.JSONDecodeError as error:
        raise Refused(f"{path.name}, line {error.lineno}: this is not valid JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise Refused(f"{path.name} is not JSON that can be read.") from error


def sheet_of(path: Path, known: Collection[str]) -> Sheet:
    """Of a workbook's sheets, the first with most of the `known` headers."""
    with unpacked(path) as plain:
        sheets = [sheet for sheet in read_sheets(plain, name=path.name, known=known) if sheet.rows]
    if not sheets:
        raise Refused(f"{path.name} has no rows.")
    return max(sheets, key=lambda sheet: len(set(sheet.columns) & set(known)))
