"""Packets as people save them."""

import json
import zipfile

from tests.casework.factories import make_packet


def by_hand(changes=(), **fields):
    """The files of a packet without a manifest. None in `changes` removes a file."""
    packet = make_packet(**fields)
    files = {"submission.schema.json": json.dumps(packet.schema, indent=1).encode(), **packet.files}
    files |= {f"private/{path}": content for path, content in packet.private.items()}
    return {path: content for path, content in (files | dict(changes)).items() if content is not None}


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def zip_of(path, files, inside=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(inside + name, content)
    return path


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
