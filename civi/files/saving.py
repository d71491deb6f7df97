"""Saving an export, whole or not at all."""

import filecmp
import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from civi.errors import Refused
from civi.tables.zips import Entry


def save_file(pieces: Iterable[bytes], output: Path) -> None:
    """An export that fails half-way leaves what was there before."""
    if output.is_dir():
        raise Refused(f"{output} is a folder. Give the name of a file.")
    if output.exists() and not output.is_file():  # A pipe or a device cannot be replaced.
        with output.open("wb") as file:
            return file.writelines(pieces)
    output = output.resolve()
    partial = _partial_beside(output)
    try:
        with partial.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def save_folder(entries: Iterable[Entry], output: Path) -> None:
    """Refuses a folder that holds anything else, which would be published too. The caller vouches for paths."""
    if output.exists() and not output.is_dir():
        raise Refused(f"{output} is a file. Give the name of a folder.")
    partial = _partial_beside(output.resolve())
    try:
        partial.mkdir()
        for name, pieces in entries:
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            with (partial / name).open("xb") as file:
                file.writelines(pieces)
        if not output.exists():
            partial.rename(output.resolve())
        elif not any(output.iterdir()):
            for entry in list(partial.iterdir()):
                shutil.move(entry, output)
        elif not _same_files(partial, output):
            raise Refused(f"{output} already holds other files. Remove it, or give a new folder.")
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _partial_beside(output: Path) -> Path:
    output.parent.mkdir(parents=True, exist_ok=True)
    return output.with_name(f".civi-{secrets.token_hex(6)}.partial")


def _same_files(one: Path, other: Path) -> bool:
    ours, theirs = ({path.relative_to(top) for path in top.rglob("*") if path.is_file()} for top in (one, other))
    return ours == theirs and all(filecmp.cmp(one / path, other / path, shallow=False) for path in ours)
