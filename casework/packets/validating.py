"""What makes a packet fit to store. Nothing here uses Django."""

import re

from casework.checks import read_schema
from casework.kinds import KINDS
from casework.packet_format.limits import check_packet_size
from casework.packet_format.packet import DESCRIPTION, FILES_FOLDER, MANIFEST, PRIVATE, SCHEMA, Files, Packet
from casework.packet_format.parsing import parse_json, parse_object
from casework.packet_format.paths import check_paths, folded, path_fault, printable
from civi.errors import Refused

_MOST_CODE, _MOST_LABEL, _MOST_TAGS = 120, 300, 50
_COPY = r"([\W_]*(copy|old|new|bak|backup|orig|v?\d+)){0,3}[\W_]*"
_KEY_FILE = re.compile(rf"(.*/)?(checks|reference){_COPY}\.json[^/]*|explanation{_COPY}\.md[^/]*")
_KEY_FOLDER = re.compile(rf"[\W_]*private{_COPY}(/.*|\.(zip|7z|rar|tar|tgz|tar\.gz))")


def validate_packet(packet: Packet, name: str = "") -> None:
    """Check a packet.

    Raises `Refused` with the file and the cause. `name` is the packet's folder in messages, by default its code.
    """
    name = name or printable(packet.code)
    _check_description(packet, f"{name}/{DESCRIPTION}")
    files, private, folder = Files(packet.files), Files(packet.private), FILES_FOLDER[packet.kind]
    check_packet_size(name, [file.size for file in (*files.entries.values(), *private.entries.values())])
    own = [SCHEMA, DESCRIPTION, MANIFEST, *(PRIVATE + path for path in private)]
    check_paths(name, [*own, *(folder + path for path in files)])
    secrets = {file.sha256: path for path, file in private.entries.items() if "/" not in path and file.size > 2}
    for path, sha256 in files.hashes.items():
        if fault := path_fault(path) or _leak(path, secrets.get(sha256, "")):
            raise Refused(f"{name}/{folder}{path}: {fault}")
    if packet.assignment and packet.assignment not in files:
        raise Refused(f"{name}/{DESCRIPTION}: the assignment “{printable(packet.assignment)}” is no starting file.")
    if packet.kind == "office" and not packet.assignment:
        raise Refused(f"{name}: the brief must be the only .eml at the top, or the “assignment” in {DESCRIPTION}.")
    read_schema(packet.schema_json, f"{name}/{SCHEMA}")
    if private:
        _check_key(packet, f"{name}/{PRIVATE}")


def _check_description(packet: Packet, where: str) -> None:
    code = packet.code
    if len(code) > _MOST_CODE or "/" in code or code != code.strip() or path_fault(code):
        raise Refused(
            f"{where}: the id “{printable(code)}” must do as a folder’s name: at most {_MOST_CODE} characters, "
            "no slash, and no dot at the start."
        )
    if packet.kind not in FILES_FOLDER:
        raise Refused(f"{where}: “kind” is {' or '.join(FILES_FOLDER)}, not “{printable(packet.kind)}”.")
    if len(packet.tags) > _MOST_TAGS:
        raise Refused(f"{where}: a case may have at most {_MOST_TAGS} tags.")
    for label in (packet.title, packet.function, packet.family, *packet.tags):
        if len(label) > _MOST_LABEL:
            raise Refused(f"{where}: “{printable(label[:40])}…” has more than {_MOST_LABEL} characters.")


def _leak(path: str, same_as: str) -> str:
    """Why a starting file must not reach an agent, or ""."""
    plain = folded(path)
    if plain.rpartition("/")[2] == SCHEMA:
        return "this is a packet inside a packet, and an agent would see its key. Move it out."
    if _KEY_FILE.fullmatch(plain) or _KEY_FOLDER.fullmatch(plain):
        return f"this looks like part of a key, and an agent would see it. Move it into {PRIVATE}, or rename it."
    if same_as.endswith((".json", ".md", ".py")):
        return f"this is a copy of {PRIVATE}{same_as}, and an agent would see it. Remove it."
    if plain.partition("/")[0] == "outbox":
        return "outbox/ is for what an agent hands in, and starts empty. Rename it."
    return ""


def _check_key(packet: Packet, where: str) -> None:
    if "facts.json" in packet.private:
        parse_object(packet.private["facts.json"], f"{where}facts.json")
    for path in ("checks.json", "reference.json"):
        if path in packet.private:
            parse_json(packet.private[path], where + path)
    if packet.kind == "office" and "checks.json" not in packet.private:
        raise Refused(f"{where}checks.json: this is missing. Add it, or remove {PRIVATE} to run the case unscored.")
    try:
        if packet.kind in KINDS:
            KINDS[packet.kind].make_checker(packet.schema, packet.private)
    except Refused as error:
        raise Refused(where + str(error).removeprefix(PRIVATE)) from None
