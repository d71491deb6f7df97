"""The paths that a packet may hold."""

import re
import unicodedata
from collections.abc import Iterable

from casework.packet_format.limits import MAX_PACKET_FOLDERS
from civi.errors import Refused

_MOST_NAME_BYTES, _MOST_PATH_BYTES = 255, 900
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]")
_LITTER = re.compile(
    r"\.DS_Store|\._.*|__MACOSX|Icon\r|Thumbs\.db|ehthumbs\.db|desktop\.ini|~\$.*|\.~lock\..*|.*:Zone\.Identifier"
    r"|__pycache__",
    re.IGNORECASE | re.DOTALL,
)


def is_litter(name: str) -> bool:
    """Whether macOS, Windows, Python or an open office program left it beside people's files."""
    return bool(_LITTER.fullmatch(name))


def is_left_out(name: str) -> bool:
    """Hidden files never reach an office: `.git` holds the key's history, and `.env` credentials."""
    return name.startswith(".") or is_litter(name)


def leaves_folder(path: str) -> bool:
    return path.startswith("/") or ".." in path.split("/") or bool(re.match("[A-Za-z]:(/|$)", path))


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text if len(text) <= 300 else f"{text[:300]}…")


def folded(name: str) -> str:
    """The name as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", name).casefold().rstrip(". ")


def path_fault(path: str) -> str:
    """Why it cannot be a file's path, or ""."""
    names = path.split("/")
    if leaves_folder(path):
        return "this path leaves the packet’s folder."
    if _CONTROL.search(path) or "\\" in path:
        return "this name holds a control character or a backslash, or is not UTF-8. Rename it."
    if len(path.encode()) > _MOST_PATH_BYTES or any(len(name.encode()) > _MOST_NAME_BYTES for name in names):
        return f"a name may have at most {_MOST_NAME_BYTES} bytes, and a path {_MOST_PATH_BYTES}."
    if any(is_left_out(name) or not folded(name) for name in names):
        return "this name is empty, or that of a hidden or temporary file. Rename it."
    if not unicodedata.is_normalized("NFC", path):
        return "this name’s accents are not in Unicode’s composed form (NFC)."
    return ""


def check_paths(packet: str, paths: Iterable[str]) -> None:
    """Every path must unpack to a place of its own, on any system."""
    seen: dict[tuple[str, ...], tuple[str, bool]] = {}
    folders = 0
    for path in paths:
        if fault := path_fault(path):
            raise Refused(f"{packet}/{printable(path)}: {fault}")
        names = path.split("/")
        keys = tuple(map(folded, names))
        for depth in range(1, len(names) + 1):
            place, is_folder = "/".join(names[:depth]), depth < len(names)
            if keys[:depth] not in seen:
                seen[keys[:depth]] = place, is_folder
                folders += is_folder
            elif not is_folder or seen[keys[:depth]] != (place, True):
                other = seen[keys[:depth]][0]
                raise Refused(f"{packet}/{place}: on some systems this is the same name as {other}. Rename one.")
        if folders > MAX_PACKET_FOLDERS:
            raise Refused(f"{packet}: a packet may hold at most {MAX_PACKET_FOLDERS:,} folders.")


def tidy_path(path: str) -> str:
    """A path as someone typed it, on any system."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")
