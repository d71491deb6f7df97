"""Writing a zip a piece at a time, so that it can be sent while it is made."""

import zipfile
from collections.abc import Iterable, Iterator

# A file's name, and its content in pieces.
Entry = tuple[str, Iterable[bytes]]


class _Outbox:
    """A write buffer that cannot seek, so zipfile puts each file's size after its content."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, piece: bytes) -> int:
        self.waiting += piece
        return len(piece)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken


def write_zip(entries: Iterable[Entry], *, large: bool = False) -> Iterator[bytes]:
    """A zip's bytes, streamed. A truncated one lacks its index and will not open. `large` allows files over 2 GB."""
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, pieces in entries:
            with archive.open(name, "w", force_zip64=large) as file:
                yield outbox.take()
                for piece in pieces:
                    file.write(piece)
                    if outbox.waiting:
                        yield outbox.take()
    yield outbox.take()
