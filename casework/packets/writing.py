"""Writing packets as folders. The same packet gives the same bytes. Nothing here uses Django."""

import json
from collections.abc import Iterator
from pathlib import Path

from casework.packet_format.packet import DESCRIPTION, FILES_FOLDER, MANIFEST, PRIVATE, SCHEMA, Packet, json_bytes
from casework.packets._manifests import manifest_of
from casework.packets.validating import validate_packet
from civi.errors import Refused


def packet_files(packet: Packet) -> Iterator[tuple[str, bytes]]:
    """Each path within the packet's folder, with its content. For a public packet, empty its `private` first."""
    description = {
        "id": packet.code,
        "kind": packet.kind,
        "title": packet.title,
        "function": packet.function,
        "family": packet.family,
        "tags": packet.tags,
        "assignment": packet.assignment,
        "details": json.loads(json.dumps(packet.details, sort_keys=True)),
    }
    yield DESCRIPTION, json_bytes({key: value for key, value in description.items() if value})
    yield MANIFEST, json_bytes(manifest_of(packet))
    yield SCHEMA, json_bytes(packet.schema)
    for folder, files in ((FILES_FOLDER[packet.kind], packet.files), (PRIVATE, packet.private)):
        for path in files:
            yield folder + path, files[path]


def write_packet(packet: Packet, parent: Path) -> Path:
    """Writes the folder `parent`/CODE and returns it. One that holds other files, or other contents, is refused."""
    validate_packet(packet)
    folder, files = parent / packet.code, dict(packet_files(packet))
    for path in folder.rglob("*"):
        if path.is_file() and files.get(path.relative_to(folder).as_posix()) != path.read_bytes():
            raise Refused(f"{folder} already holds a different packet. Remove it, or choose another folder.")
    for inner, content in files.items():
        (folder / inner).parent.mkdir(parents=True, exist_ok=True)
        (folder / inner).write_bytes(content)
    return folder
