"""Content-addressed storage: a file's bytes are stored once, under their SHA-256, and never change."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

from django.db import transaction
from django.db.models import Exists, OuterRef

from civi.errors import Refused
from civi.models import Blob, BlobChunk

Source = bytes | Path | IO[bytes]
"""An open file must be seekable, and is read from its start."""

_CHUNK_BYTES = 256 * 1024
_CHUNKS_PER_QUERY = 32
_HASHES_PER_QUERY = 500
_T = TypeVar("_T")


def store_blob(source: Source) -> str:
    """Returns its SHA-256, which is the blob's primary key."""
    return store_blobs([source])[0]


def store_blobs(sources: Iterable[Source]) -> list[str]:
    """Stores all or none, and returns each one's SHA-256. What is already stored is only hashed."""
    described = [(_describe(source), source) for source in sources]
    new = {blob.sha256: (blob, source) for blob, source in described}
    for hashes in _batches(list(new), _HASHES_PER_QUERY):
        for stored in Blob.objects.filter(pk__in=hashes).values_list("pk", flat=True):
            del new[stored]
    if new:
        # Another worker may be storing the same files. Taking them in one order avoids a deadlock.
        in_order = [new[sha256] for sha256 in sorted(new)]
        with transaction.atomic():
            Blob.objects.bulk_create([blob for blob, _ in in_order], _HASHES_PER_QUERY, ignore_conflicts=True)
            for chunks in _batches((chunk for pair in in_order for chunk in _chunks(*pair)), _CHUNKS_PER_QUERY):
                BlobChunk.objects.bulk_create(chunks, ignore_conflicts=True)
    return [blob.sha256 for blob, _ in described]


def stream_blob(sha256: str) -> Iterator[bytes]:
    """Its bytes, a chunk at a time. Raises `Refused` at the end if they are not the ones that were stored."""
    digest = hashlib.sha256()
    for first in range(0, 2**31, _CHUNKS_PER_QUERY):
        chunks = BlobChunk.objects.filter(blob=sha256, number__range=(first, first + _CHUNKS_PER_QUERY - 1))
        contents = list(chunks.order_by("number").values_list("content", flat=True))
        for content in contents:
            digest.update(content)
            yield bytes(content)
        if len(contents) < _CHUNKS_PER_QUERY:
            break
    if digest.hexdigest() != sha256:
        raise Refused(f"The stored file {sha256} is missing or damaged.")


def read_blob(sha256: str) -> bytes:
    return b"".join(stream_blob(sha256))


def read_blobs(hashes: Iterable[str]) -> dict[str, bytes]:
    """Many small blobs by hash, in few queries."""
    found = {}
    for batch in _batches(set(hashes), _HASHES_PER_QUERY):
        for sha256, content in BlobChunk.objects.filter(blob__in=batch, number=0).values_list("blob", "content"):
            found[sha256] = bytes(content) if hashlib.sha256(content).hexdigest() == sha256 else read_blob(sha256)
    return found


def write_blobs(files: Mapping[Path, str]) -> None:
    """Writes the blob with each hash to its path, and makes the folders. The caller vouches for the paths."""
    for path, sha256 in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(stream_blob(sha256))


@transaction.atomic
def discard_blobs(hashes: Iterable[str]) -> None:
    """Deletes those of these blobs that no foreign key refers to."""
    unused = Blob.objects.all()
    for relation in Blob._meta.get_fields(include_hidden=True):
        if (relation.one_to_many or relation.one_to_one) and relation.related_model is not BlobChunk:
            rows = relation.related_model._base_manager.filter(**{relation.remote_field.name: OuterRef("pk")})  # type: ignore[union-attr]
            unused = unused.exclude(Exists(rows))
    for batch in _batches(hashes, _HASHES_PER_QUERY):
        gone = list(unused.filter(pk__in=batch).values_list("pk", flat=True))
        Blob.objects.filter(pk__in=gone).delete()
        BlobChunk.objects.filter(blob__in=gone).delete()


def _batches(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def _pieces(source: Source) -> Iterator[bytes]:
    if isinstance(source, Path):
        with source.open("rb") as opened:
            yield from _pieces(opened)
        return
    file = BytesIO(source) if isinstance(source, bytes) else source
    file.seek(0)
    while piece := file.read(_CHUNK_BYTES):
        yield piece


def _describe(source: Source) -> Blob:
    digest, size, count = hashlib.sha256(), 0, 0
    for piece in _pieces(source):
        digest.update(piece)
        size, count = size + len(piece), count + 1
    return Blob(sha256=digest.hexdigest(), size=size, chunk_count=count)


def _chunks(blob: Blob, source: Source) -> Iterator[BlobChunk]:
    digest = hashlib.sha256()
    for number, piece in enumerate(islice(_pieces(source), blob.chunk_count)):
        digest.update(piece)
        yield BlobChunk(blob_id=blob.sha256, number=number, content=piece)
    if digest.hexdigest() != blob.sha256:
        raise Refused(f"{getattr(source, 'name', 'A file')} changed while it was being stored. Try again.")
