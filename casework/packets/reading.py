"""Reading packets from folders, zips and folders of either. Nothing here uses Django."""

import os
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from casework.packet_format.limits import MAX_TOTAL_FILES, check_packet_size
from casework.packet_format.packet import DESCRIPTION, FILES_FOLDER, MANIFEST, PRIVATE, SCHEMA, File, Files, Packet
from casework.packet_format.parsing import parse_object, text_of
from casework.packet_format.paths import check_paths, folded, is_left_out, printable, tidy_path
from casework.packets._manifests import checked_against
from casework.packets.listing import Listed, Lister
from casework.packets.validating import validate_packet
from civi.errors import Refused
from civi.files.problems import each, listed
from civi.files.sources import ZIP_FAULTS
from civi.text import normalise_space

_TEXTS = ("id", "kind", "title", "function", "family", "assignment")
_OWN_FILES = (SCHEMA, DESCRIPTION, MANIFEST)
_KEY_FILES = ("checks.json", "reference.json", "facts.json", "explanation.md")


@dataclass
class _Folder:
    name: str
    """In messages."""
    code: str
    files: dict[str, Listed] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_packets(paths: Sequence[Path]) -> list[Packet]:
    """The packets at these paths.

    Raises `Refused` with the first fault of each packet. The files must stay in place while the packets are used.
    """
    lister = Lister()
    folders = [folder for found in each(paths, lambda path: _folders_at(path, lister)) for folder in found]
    each(folders, lambda folder: check_packet_size(folder.name, [file.size for file in folder.files.values()]))
    return each(folders, _packet_in)


def holds_packets(path: Path) -> bool:
    """Whether a folder or a zip looks as if it does. It reads only names."""
    if path.is_dir():
        for parent, folders, files in islice(os.walk(path), MAX_TOTAL_FILES):
            folders[:] = [folder for folder in folders if not is_left_out(folder)]
            if any(
                _is_telling(file) or (file.lower().endswith(".zip") and holds_packets(Path(parent, file)))
                for file in files
            ):
                return True
    elif path.is_file():
        with suppress(*ZIP_FAULTS), zipfile.ZipFile(path) as archive:
            return any(map(_is_telling, archive.namelist()))
    return False


def _is_telling(path: str) -> bool:
    return tidy_path(path).rpartition("/")[2].lower() in (SCHEMA, "assignment.eml")


def _folders_at(path: Path, lister: Lister, name: str = "") -> list[_Folder]:
    own_name = Path(os.path.abspath(path)).name  # noqa: PTH100 (A link to a packet gives it the link's name.)
    name = name or printable(own_name)
    if not path.exists():
        raise Refused(f"{printable(str(path))}: there is no such file or folder.")
    if not (path.is_dir() or path.is_file()):
        raise Refused(f"{name}: this is neither a folder nor a readable zip.")
    listing = lister.list(path, name)
    roots = {inner.rpartition("/")[0] for inner in listing.files if folded(inner.rpartition("/")[2]) == SCHEMA}
    folders: dict[str, _Folder] = {}
    zipped, strays = [], []
    for inner, file in sorted(listing.files.items()):
        root = next((parent for parent in _parents(inner) if parent in roots), None)
        if root is not None:
            code = root.rpartition("/")[2] or (own_name if path.is_dir() else path.stem)
            folder = folders.setdefault(root, _Folder(f"{name}/{printable(root)}".rstrip("/"), code))
            folder.files[inner.removeprefix(f"{root}/") if root else inner] = file
        elif inner.lower().endswith(".zip") and file.on_disk:
            zipped.append((file.on_disk, file.name))
        else:
            strays.append(inner)
    _check_strays(strays, name)
    for hidden in sorted(listing.hidden):
        if owner := next((folders[parent] for parent in _parents(hidden) if parent in folders), None):
            owner.notes.append(f"Left out, as hidden: {name}/{printable(hidden)}")
    found = [*folders.values(), *(folder for at, shown in zipped for folder in _folders_at(at, lister, shown))]
    if not found:
        raise Refused(f"{name}: there is no packet here. A packet is a folder with a brief and {SCHEMA}.")
    if strays:
        found[0].notes.append(f"Left out, as part of no packet: {listed([listing.files[s].name for s in strays])}")
    return found


def _parents(path: str) -> Iterator[str]:
    """The outermost first."""
    yield ""
    yield from (path[:at] for at, character in enumerate(path[:4096]) if character == "/")


def _check_strays(paths: list[str], name: str) -> None:
    """A packet that has lost its schema must not be passed over."""
    for path in sorted(paths, key=lambda path: path.count("/")):
        folder, _, file = printable(f"{name}/{path}").rpartition("/")
        if file.lower().endswith(".eml") or file.lower() in (DESCRIPTION, "checks.json"):
            raise Refused(f"{folder.removesuffix('/private')}/{SCHEMA}: this is missing.")
        if file.lower().endswith(".zip"):
            raise Refused(f"{folder}/{file}: a zip inside a zip is not read. Unpack the outer one.")


def _packet_in(folder: _Folder) -> Packet:
    name = folder.name
    check_paths(name, folder.files)
    found = Files({path: file.hashed() for path, file in folder.files.items()})
    own = {folded(path): parse_object(found[path], f"{name}/{path}") for path in found if folded(path) in _OWN_FILES}
    description = _description(own.get(DESCRIPTION, {}), folder)
    inside = FILES_FOLDER.get(description.get("kind", ""), "")
    files, private = {}, {}
    for path, file in found.entries.items():
        top, _, rest = path.partition("/")
        if rest and f"{folded(top)}/" == PRIVATE:
            is_known = folded(rest) in _KEY_FILES
            is_text = is_known or rest.endswith(".py")
            private[folded(rest) if is_known else rest] = File.of(text_of(file.read()).encode()) if is_text else file
        elif folded(path) not in _OWN_FILES:
            if not path.startswith(inside):
                raise Refused(f"{name}/{path}: a case of this kind keeps its files in {inside}.")
            files[path.removeprefix(inside)] = file
            if f"/{PRIVATE}" in folded(path):
                folder.notes.append(f"An agent will see {name}/{path}: only {PRIVATE} at the top is kept from it.")
    packet = Packet(
        schema=own[SCHEMA], files=Files(files), private=Files(private), notes=tuple(folder.notes), **description
    )
    validate_packet(packet, name)
    return checked_against(own[MANIFEST], packet, found.hashes, name) if MANIFEST in own else packet


def _description(given: dict[str, Any], folder: _Folder) -> dict[str, Any]:
    """The fields of a packet that case.json gives."""
    where = f"{folder.name}/{DESCRIPTION}"
    given = {key: value for key, value in given.items() if value is not None}
    tags, details = given.get("tags", []), given.get("details", {})
    if wrong := [key for key in _TEXTS if not isinstance(given.get(key, ""), str)]:
        raise Refused(f"{where}: “{wrong[0]}” must be text, in double quotes.")
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise Refused(f'{where}: “tags” must be a list of texts, such as ["pay", "public"].')
    if not isinstance(details, dict):
        raise Refused(f"{where}: “details” must be an object, in braces.")
    if unknown := [printable(key) for key in given if key not in (*_TEXTS, "tags", "details")]:
        folder.notes.append(f"Not used, and not stored, from {where}: {listed(unknown)}")
    return {key: _label(given.get(key, "")) for key in ("title", "function", "family")} | {
        "code": _label(given.get("id", "")) or _label(folder.code),
        "kind": _label(given.get("kind", "")).lower() or "office",
        "assignment": tidy_path(given.get("assignment", "")),
        "tags": tuple(filter(None, map(_label, tags))),
        "details": details,
    }


def _label(text: str) -> str:
    return normalise_space(unicodedata.normalize("NFC", text))
