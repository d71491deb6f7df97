"""Which files a tool call opened, as far as its arguments show. Nothing here uses Django."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

LIMITS = (
    "This goes by the names in the calls. It cannot see what a program opened under a name that it worked out, "
    "whether a command succeeded, or whether the model took in what it was shown."
)
_ONLY_LISTS = re.compile(r"(?:^|(?<=[;&\n]))\s*(?:ls|tree|stat|du|find)\b(?![^;&\n]*(?:[|`]|\$\(|-exec))[^;&\n]*")
_WALKS = re.compile(
    r"\b(?:xargs|rg|walk|listdir|scandir|iterdir)\b|-exec\b|\bgrep\b[^|;\n]{0,200} -(?:[a-zA-Z]*[rR]|-recursive)"
    r"|\bwhile\b[^;\n]{0,50}\bread\b|[$][(](?:ls|find)\b"
)
_WORD = re.compile(r"[^\s'\"`;|&<>(),=]+")
_NOT_A_WILDCARD = re.compile(r"(?<![\w/.*?])\*{1,2} +(?=[\w(]|[-.]\d)(?!\d>)|\*+(?=\()|import \*|count\(\*", re.I)
_NOT_READ = re.compile(r"(?:Error(?::| in \w[\w ]*:) |This is not a text file\.|This is an image).*")
_LONGEST_TEXT, _MOST_PATTERNS = 100_000, 100


class Opened(NamedTuple):
    named: set[str]
    """A call that reads files named it."""
    perhaps: set[str]
    """A wildcard, a walk through folders or a script that the agent wrote may have reached it."""


def opened_by(call: Mapping[str, Any], output: str, paths: Collection[str]) -> Opened:
    name, arguments = call["name"], call["arguments"]
    if name == "finalize_case":
        return Opened(set(), set())
    if name == "read":
        return Opened(set() if _NOT_READ.fullmatch(output) else _named(str(arguments.get("path")), paths), set())
    if name == "bash":
        command = _ONLY_LISTS.sub("", str(arguments.get("command"))[:_LONGEST_TEXT])
        return Opened(_named(command.replace("\\ ", " "), paths), _reached(command, paths))
    text = "\n".join(_texts(arguments))[:_LONGEST_TEXT]
    if name in ("write", "edit"):
        is_script = str(arguments.get("path")).endswith((".py", ".sh"))
        return Opened(set(), _named(text, paths) | _reached(text, paths) if is_script else set())
    stems = set(_texts(arguments))
    return Opened(_named(text, paths) | {path for path in paths if path.rpartition(".")[0] in stems}, set())


def sort_records(opened: Iterable[Opened], paths: Collection[str]) -> dict[str, list[str]]:
    """The paths under `opened`, `perhaps` and `never`."""
    calls = list(opened)
    named = {path for call in calls for path in call.named if path in paths}
    perhaps = {path for call in calls for path in call.perhaps if path in paths} - named
    return {"opened": sorted(named), "perhaps": sorted(perhaps), "never": sorted(set(paths) - named - perhaps)}


def _texts(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            yield item
        elif isinstance(item, dict | list):
            waiting += item.values() if isinstance(item, dict) else item


def _named(text: str, paths: Collection[str]) -> set[str]:
    """By the longest ending of its path that is there, so that a/notes.txt is not taken for b/notes.txt."""
    found: set[str] = set()
    endings: dict[str, set[str]] = {}
    for path in paths:
        if path.rpartition("/")[2] in text:
            parts = path.split("/")
            for start in range(len(parts)):
                if not start or "/".join(parts[start:]) not in paths:
                    endings.setdefault("/".join(parts[start:]), set()).add(path)
    for ending in sorted(endings, key=len, reverse=True):
        text, times = re.subn(rf"(?<![\w.-]){re.escape(ending)}(?![\w-]|\.\w)", "\0", text)
        found |= endings[ending] if times else set()
    return found


def _reached(text: str, paths: Collection[str]) -> set[str]:
    if _WALKS.search(text):
        return set(paths)
    words = dict.fromkeys(_WORD.findall(_NOT_A_WILDCARD.sub(" ", text)))
    patterns = [word for word in words if "*" in word or "?" in word][:_MOST_PATTERNS]
    names = {re.sub(r"^(?:/[^/*]+/|\./)|\*\*/", "", pattern)[:200] for pattern in patterns}
    return {path for path in paths for name in names if fnmatchcase(f"/{path}", f"*/{name}")}
