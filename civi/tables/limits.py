"""How much one file may hold."""

from zipfile import ZipFile

from civi.errors import Refused

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_YAML_BYTES = MEGABYTE
MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
MAX_ROW_CHARACTERS = 10_000_000


def check_size(name: str, *, rows: int, cells: int = 0) -> None:
    if rows > MAX_ROWS:
        raise Refused(f"{name} has more than {MAX_ROWS:,} rows. Split it into smaller files.")
    if cells > MAX_CELLS:
        raise Refused(f"{name} has more than {MAX_CELLS:,} cells. Delete unused columns, or split it.")


def check_row_length(name: str, number: int, characters: int) -> None:
    if characters > MAX_ROW_CHARACTERS:
        raise Refused(
            f"{name}, row {number}: this has more than {MAX_ROW_CHARACTERS:,} characters. "
            "Shorten or split it, or close a double quote that is left open."
        )


def unpacked_size(archive: ZipFile) -> int:
    """The members' declared size, which zipfile never exceeds."""
    return sum(member.file_size for member in archive.infolist())


def check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise Refused(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB. Split it into smaller files.")
