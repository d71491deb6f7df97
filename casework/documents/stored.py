"""Stored files as documents. Each process keeps the latest in memory, and cases' records are also kept on disk."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath

from django.conf import settings
from django.core.cache.backends.filebased import FileBasedCache

from casework.documents._reading import LARGEST_BYTES, READER, TOO_LARGE, Document, read_document
from casework.packet_format.packet import File
from civi import __version__
from civi.blobs import read_blob
from civi.caching import cached
from civi.models import Blob

_READER_VERSION = __version__, hashlib.sha256(READER.read_bytes()).hexdigest()
_ON_DISK = {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 20_000}}
_QUICK_SECONDS = 10


def stored_document(path: str, sha256: str) -> Document:
    """The caller checks who may see this blob, and must not change the result.

    It is not kept on disk, since it may be the work of a participant who later withdraws.
    """

    def read() -> Document:
        if Blob.objects.filter(pk=sha256, size__gt=LARGEST_BYTES).exists():
            return Document(problem=TOO_LARGE)
        return read_document(path, read_blob(sha256))

    return _in_memory(path, sha256, read)


def packet_document(path: str, file: File) -> Document:
    """The same for a packet's file, which need not be stored. It is parsed once for all processes."""
    if file.size > LARGEST_BYTES:
        return Document(problem=TOO_LARGE)
    return _in_memory(path, file.sha256, lambda: _from_disk(path, file))


def _slot(path: str, sha256: str) -> tuple[str, ...]:
    return "document", PurePosixPath(path).suffix.lower(), sha256


def _in_memory(path: str, sha256: str, read: Callable[[], Document]) -> Document:
    return cached(_slot(path, sha256), None, read, lambda document: 8 * len(repr(document)))


def _from_disk(path: str, file: File) -> Document:
    disk = FileBasedCache(str(settings.DATA_DIR / "documents"), _ON_DISK)
    key = hashlib.sha256(repr((_READER_VERSION, _slot(path, file.sha256))).encode()).hexdigest()
    if kept := disk.get(key):
        return Document(**kept)
    started = time.monotonic()
    document = read_document(path, file.read())
    # A read that failed, or that may have run out of time on a busy machine, could go better next time.
    if not document.problem or (document.blocks and time.monotonic() - started < _QUICK_SECONDS):
        with suppress(OSError):  # A full disk must not stop people from reading.
            disk.set(key, vars(document))
    return document
