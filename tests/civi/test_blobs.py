import hashlib
import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, connections

from civi import frozen
from civi.blobs import discard_blobs, read_blob, store_blob, store_blobs, stream_blob, write_blobs
from civi.errors import Refused
from civi.models import Blob, BlobChunk

pytestmark = pytest.mark.django_db
CHUNK = 256 * 1024


@pytest.mark.parametrize("size", [0, 1, CHUNK, CHUNK + 1, 32 * CHUNK, 33 * CHUNK + 7])
def test_a_file_comes_back_as_it_was_a_chunk_at_a_time(size):
    content = random.Random(size).randbytes(size)
    sha256 = store_blob(content)
    assert (sha256, Blob.objects.get().size) == (hashlib.sha256(content).hexdigest(), size)
    assert read_blob(sha256) == content
    assert all(len(piece) <= CHUNK for piece in stream_blob(sha256))


def test_the_same_content_is_stored_once_however_it_comes(tmp_path):
    (tmp_path / "memo").write_bytes(b"memo")
    half_read = io.BytesIO(b"memo")
    half_read.read(2)
    assert len({*store_blobs([b"memo", tmp_path / "memo", half_read]), store_blob(b"memo")}) == 1
    assert (Blob.objects.count(), BlobChunk.objects.count()) == (1, 1)


def test_a_folder_is_stored_in_few_queries_and_again_in_one(django_assert_max_num_queries, tmp_path):
    files = {tmp_path / "records" / str(n % 5) / f"{n}.txt": f"Record {n}".encode() for n in range(150)}
    with django_assert_max_num_queries(10):
        hashes = store_blobs(files.values())
    write_blobs(dict(zip(files, hashes, strict=True)))
    assert {path: path.read_bytes() for path in files} == files
    with django_assert_max_num_queries(1):
        assert store_blobs(files) == hashes


def test_a_file_that_changes_meanwhile_is_refused_and_nothing_is_stored(tmp_path):
    def sources():
        yield tmp_path / "ledger.csv"
        (tmp_path / "ledger.csv").write_bytes(b"after")
        yield b"another"

    (tmp_path / "ledger.csv").write_bytes(b"before")
    with pytest.raises(Refused, match=r"ledger\.csv changed"):
        store_blobs(sources())
    assert not Blob.objects.exists()


def test_a_discarded_or_damaged_blob_is_never_read_as_whole():
    gone, damaged, kept = store_blobs([b"gone", b"damaged", b"kept"])
    discard_blobs([gone, "0" * 64])
    assert set(BlobChunk.objects.values_list("blob", flat=True)) == {damaged, kept}
    connection.check_constraints()
    frozen.drop_triggers()
    BlobChunk.objects.filter(blob=damaged).update(content=b"Damaged")
    for sha256 in (gone, damaged):
        with pytest.raises(Refused, match="missing or damaged"):
            read_blob(sha256)


@pytest.mark.django_db(transaction=True)
def test_workers_can_store_the_same_files_at_once():
    files = [bytes([n]) * (CHUNK + 1) for n in range(12)]

    def store(seed):
        try:
            store_blobs(random.Random(seed).sample(files, len(files)))
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store, range(4)))
    assert sorted(map(read_blob, Blob.objects.values_list("pk", flat=True))) == files
