"""Writing a bundle of any kind, a piece at a time."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from civi import __version__
from civi.blobs import stream_blob
from civi.bundles.archive import BLOBS, MANIFEST
from civi.tables.zips import Entry, write_zip


def write_archive(files: Iterable[Entry], *, kind: str, format: int, rules: Mapping[str, int]) -> Iterator[bytes]:
    """A zip of the files and their manifest. `rules` has the version of each rule that their figures rest on."""
    header = {"kind": kind, "format": format, "civi": __version__, "rules": dict(rules)}
    return write_zip(_with_manifest(files, header), large=True)


def json_file(value: Any) -> list[bytes]:
    return [json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"]


def blob_files(hashes: Iterable[str]) -> Iterator[Entry]:
    """Each of these blobs once, as `blobs/SHA256`."""
    return ((BLOBS + sha256, stream_blob(sha256)) for sha256 in sorted(set(hashes)))


def _with_manifest(files: Iterable[Entry], header: dict[str, Any]) -> Iterator[Entry]:
    """Each hash is of the very bytes that were sent, so the manifest comes last."""
    hashes: dict[str, str] = {}

    def hashed(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        hashes[name] = digest.hexdigest()

    for name, pieces in files:
        if name in hashes or name == MANIFEST:
            raise ValueError(f"A bundle cannot hold {name} twice.")
        yield name, hashed(name, pieces)
    yield MANIFEST, json_file(header | {"sha256": hashes})
