"""A packet's manifest.json. It says nothing of the key: a short answer could be found from its hash."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from casework.packet_format.packet import DESCRIPTION, FILES_FOLDER, MANIFEST, SCHEMA, Files, Packet
from casework.packet_format.paths import printable, tidy_path
from civi.errors import Refused

_MOST_REVISION = 1_000_000


def manifest_of(packet: Packet) -> dict[str, Any]:
    folder = FILES_FOLDER[packet.kind]
    files = {folder + path: sha256 for path, sha256 in Files(packet.files).hashes.items()}
    return {"id": packet.code, "revision": packet.revision, "fingerprint": packet.fingerprint, "files": files}


def checked_against(manifest: dict[str, Any], packet: Packet, found: Mapping[str, str], name: str) -> Packet:
    """The packet with the manifest's revision. `found` has the hash of every file in its folder."""
    where, advice = f"{name}/{MANIFEST}", f"If the change is meant, delete {MANIFEST}."
    listed = _hashes_in(manifest.get("files"), where)
    for path, sha256 in listed.items():
        if path not in found:
            raise Refused(f"{name}/{printable(path)}: this is missing, but {MANIFEST} lists it. {advice}")
        if found[path] != sha256:
            raise Refused(f"{name}/{path}: its SHA-256 hash is not the one in {MANIFEST}. {advice}")
    if unlisted := [path for path in manifest_of(packet)["files"] if path not in listed]:
        raise Refused(f"{name}/{unlisted[0]}: {MANIFEST} does not list this file. {advice}")
    if manifest.get("fingerprint", packet.fingerprint) != packet.fingerprint:
        raise Refused(
            f"{where}: its fingerprint is not this office’s. It, {SCHEMA} or {DESCRIPTION} has changed. {advice}"
        )
    revision = manifest.get("revision", 1)
    if type(revision) is not int or not 1 <= revision <= _MOST_REVISION:
        raise Refused(f"{where}: “revision” must be a whole number from 1 to {_MOST_REVISION:,}.")
    return replace(packet, revision=revision)


def _hashes_in(files: Any, where: str) -> dict[str, str]:
    try:
        pairs = files.items() if isinstance(files, dict) else [(file["path"], file["sha256"]) for file in files]
        return {tidy_path(path): sha256.lower().removeprefix("sha256:") for path, sha256 in pairs}
    except (TypeError, KeyError, AttributeError):
        raise Refused(f"{where}: “files” must give each starting file’s SHA-256, by its path.") from None
