"""The files in a folder or a zip, listed without reading any, and without following a link."""

import hashlib
import os
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from casework.packet_format.limits import check_total
from casework.packet_format.packet import File
from casework.packet_format.paths import is_left_out, is_litter, leaves_folder, printable
from civi.errors import Refused
from civi.files.sources import ZIP_FAULTS, member_name

_NO_LINKS = "this is a link or a special file. A packet holds only ordinary files: put a copy in its place."


@dataclass(frozen=True)
class Listed:
    name: str
    """In messages."""
    size: int
    opener: Callable[[], IO[bytes]]
    on_disk: Path | None = None

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except ZIP_FAULTS as error:
            cause = getattr(error, "strerror", "") or "the zip is damaged or has a password"
            raise Refused(f"{self.name}: this cannot be read: {cause}.") from error

    def read(self) -> bytes:
        with self._opened() as file:
            return file.read(self.size + 1)

    def hashed(self) -> File:
        with self._opened() as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

        def read() -> bytes:
            if hashlib.sha256(content := self.read()).hexdigest() != sha256:
                raise Refused(f"{self.name}: this changed while it was being read. Try again.")
            return content

        return File(sha256, self.size, read)


@dataclass
class Listing:
    files: dict[str, Listed]
    hidden: set[str]
    """The paths of hidden files and folders, which are left out."""


class Lister:
    """The limits hold for all that one lister lists."""

    def __init__(self) -> None:
        self._count = self._size = 0
        self._archive = lru_cache(maxsize=1)(zipfile.ZipFile)  # A folder may hold more zips than may be open at once.

    def list(self, source: Path, name: str) -> Listing:
        listing = Listing({}, set())
        for given, mode, size, opener, on_disk in self._walk(source) if source.is_dir() else self._unzip(source, name):
            path = unicodedata.normalize("NFC", given.replace("\\", "/"))
            names = [part for part in path.split("/") if part not in ("", ".")]
            shown = f"{name}/{printable(path)}"
            self._count += 1
            check_total(name, self._count, self._size)
            if leaves_folder(path):
                raise Refused(f"{name}: the path “{printable(path)}” leaves the packet’s folder.")
            if left_out := next((at for at, part in enumerate(names, 1) if is_left_out(part)), 0):
                if not is_litter(names[left_out - 1]):
                    listing.hidden.add("/".join(names[:left_out]))
            elif stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
                raise Refused(f"{shown}: {_NO_LINKS}")
            elif names and not stat.S_ISDIR(mode) and not path.endswith("/"):
                if "/".join(names) in listing.files:
                    raise Refused(f"{shown}: two files have this name. Rename one.")
                listing.files["/".join(names)] = Listed(shown, size, opener, on_disk)
                self._size += size
        check_total(name, self._count, self._size)
        return listing

    def _walk(self, root: Path) -> Iterator[tuple[str, int, int, Callable[[], IO[bytes]], Path | None]]:
        waiting = [root]
        while waiting:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    path, status = Path(entry), entry.stat(follow_symlinks=False)
                    yield path.relative_to(root).as_posix(), status.st_mode, status.st_size, partial(_open, path), path
                    if stat.S_ISDIR(status.st_mode) and not is_left_out(entry.name):
                        waiting.append(path)

    def _unzip(self, path: Path, name: str) -> Iterator[tuple[str, int, int, Callable[[], IO[bytes]], Path | None]]:
        try:
            members = self._archive(path).infolist()
        except ZIP_FAULTS as error:
            raise Refused(f"{name}: this is neither a folder nor a readable zip.") from error
        for member in members:
            # zipfile bounds only what deflate unpacks at a time.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused(f"{name}: this zip has an unusual compression. Make it again with the usual, Deflate.")
            opener = partial(self._open_member, path, member)
            yield member_name(member), member.external_attr >> 16, member.file_size, opener, None

    def _open_member(self, path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
        return self._archive(path).open(member)


def _open(path: Path) -> IO[bytes]:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NOFOLLOW", 0)))
