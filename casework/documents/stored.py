"""Stored files as documents. Each process keeps the latest that it has read."""

from pathlib import PurePosixPath

from casework.documents._reading import LARGEST_BYTES, TOO_LARGE, Document, read_document
from civi.blobs import read_blob
from civi.caching import cached
from civi.models import Blob


def stored_document(path: str, sha256: str) -> Document:
    """The caller checks who may see this blob, and must not change the result."""

    def read() -> Document:
        if Blob.objects.filter(pk=sha256, size__gt=LARGEST_BYTES).exists():
            return Document(problem=TOO_LARGE)
        return read_document(path, read_blob(sha256))

    slot = "document", PurePosixPath(path).suffix.lower()
    return cached((*slot, sha256), None, read, lambda document: 8 * len(repr(document)))
