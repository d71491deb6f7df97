"""Reading a file of submissions that were made elsewhere."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from casework.models import Case
from casework.packet_format.packet import File
from casework.packet_format.paths import printable
from casework.packets.listing import Lister
from civi.errors import Refused
from civi.files.problems import each, reading, required
from civi.files.sources import Opener
from civi.tables import Row, read_sheets
from civi.text import clean

_ID = ("id", "case_id", "case")
_MOST_FILES, _MOST_MEGABYTES = 5000, 500


@dataclass(frozen=True)
class HandedIn:
    answer: Any
    files: dict[str, File]


def read_submissions(path: Path, name: str, cases: Mapping[str, Case], scratch: Path) -> dict[str, HandedIn]:
    """The submissions in a file, by case id.

    `path` is the file, or a zip or folder with it at the top. A zip is unpacked into `scratch`.
    """
    sources = [source for source in Opener(scratch).sources(path, name) if source.may_hold_rows]
    top = min((len(source.path.parts) for source in sources), default=0)
    if len(sources := [source for source in sources if len(source.path.parts) == top]) != 1:
        raise Refused(f"{name} must be one file of submissions, or hold exactly one above its folders of files.")
    sheets = read_sheets(sources[0].path, name=sources[0].name, known=[*_ID, "submission", "files"])
    for sheet in sheets:
        sheet.require(*_ID)
        sheet.require("submission")
    if not (rows := [row for sheet in sheets for row in sheet.rows]):
        raise Refused(f"{name} holds no submission. Each line needs “id” and “submission”.")
    seen: dict[str, Row] = {}
    root, lister = sources[0].path.parent.resolve(), Lister()

    def read(row: Row) -> tuple[str, HandedIn]:
        with reading(row, *_ID):
            if (code := required(row, *_ID)) not in cases:
                near = "".join(f" Did you mean “{one}”?" for one in get_close_matches(code[:200], cases, 1))
                raise Refused(f"“{printable(code)}” is not among the released cases that are being graded.{near}")
            if seen.setdefault(code, row) is not row:
                raise Refused(f"“{code}” is also in row {seen[code].number}. Keep one of them.")
        with reading(row, "files"):
            return code, HandedIn(_answer(row.raw("submission")), _files(row.raw("files"), root, lister))

    return dict(each(rows, read))


def _answer(value: Any) -> Any:
    """In a table's cell, it is JSON text, perhaps pasted with no-break spaces."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value.replace("\xa0", " "))
    return value


def _files(given: Any, root: Path, lister: Lister) -> dict[str, File]:
    if not given:
        return {}
    if not isinstance(given, str):
        raise Refused("This must be the name of one folder.")
    shown = printable(given.strip())
    try:
        folder = (root / clean(given).strip().replace("\\", "/")).resolve()
        if not folder.is_relative_to(root):
            raise Refused(f"“{shown}” must be beside or below the file that names it, and no link may lead elsewhere.")
        if not folder.is_dir():
            raise Refused(f"There is no folder “{shown}”. Keep it beside the file; for an upload, in the same zip.")
        found = lister.list(folder, shown).files
    except (OSError, RuntimeError) as error:
        raise Refused(f"“{shown}” is not a folder that can be read.") from error
    if len(found) > _MOST_FILES or sum(file.size for file in found.values()) > _MOST_MEGABYTES * 1024**2:
        raise Refused(f"A submission may have at most {_MOST_FILES:,} files and {_MOST_MEGABYTES} MB.")
    outer = "outbox/" if all(path.startswith("outbox/") for path in found) else ""
    return {clean(path.removeprefix(outer)): file.hashed() for path, file in found.items()}
