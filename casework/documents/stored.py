"""Stored files as documents. Each process keeps the latest that it has read."""

from collections.abc import Callable
from pathlib import PurePosixPath

from casework.documents._reading import LARGEST_BYTES, TOO_LARGE, Document, read_document
from casework.packet_format.packet import File
from civi.blobs import read_blob
from civi.caching import cached
from civi.models import Blob


def stored_document(path: str, sha256: str) -> Document:
    """The caller checks who may see this blob, and must not change the result."""

    def read() -> Document:
        if Blob.objects.filter(pk=sha256, size__gt=LARGEST_BYTES).exists():
            return Document(problem=TOO_LARGE)
        return read_document(path, read_blob(sha256))

    return _kept(path, sha256, read)


def packet_document(path: str, file: File) -> Document:
    """The same for a packet's file, which need not be stored."""
    if file.size > LARGEST_BYTES:
        return Document(problem=TOO_LARGE)
    return _kept(path, file.sha256, lambda: read_document(path, file.read()))


def _kept(path: str, sha256: str, read: Callable[[], Document]) -> Document:
    slot = "document", PurePosixPath(path).suffix.lower()
    return cached((*slot, sha256), None, read, lambda document: 8 * len(repr(document)))
