"""A case in memory, of any kind. Nothing here uses Django."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from casework.packet_format.parsing import parse_json
from casework.receipts import digest_of

SCHEMA, DESCRIPTION, MANIFEST, PRIVATE = "submission.schema.json", "case.json", "manifest.json", "private/"
OUTBOX = "outbox/"
FILES_FOLDER = {"office": "", "analysis": "data/"}
"""Where a packet of each kind keeps its starting files. A city bundle has a manifest.json of its own."""


class File(NamedTuple):
    sha256: str
    size: int
    read: Callable[[], bytes]

    @classmethod
    def of(cls, content: bytes) -> "File":
        return cls(hashlib.sha256(content).hexdigest(), len(content), lambda: content)


class Files(Mapping[str, bytes]):
    """Contents by path, hashed once and read when asked for. Packets with the same files can share one."""

    def __init__(self, files: Mapping[str, bytes | File]) -> None:
        known = files.entries if isinstance(files, Files) else files
        self.entries: dict[str, File] = {
            path: file if isinstance(file, File) else File.of(file) for path, file in sorted(known.items())
        }
        self.hashes = {path: file.sha256 for path, file in self.entries.items()}

    def __getitem__(self, path: str) -> bytes:
        return self.entries[path].read()

    def __contains__(self, path: object) -> bool:
        return path in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __eq__(self, other: object) -> bool:
        return self.hashes == other.hashes if isinstance(other, Files) else super().__eq__(other)


@dataclass(frozen=True, kw_only=True)
class Packet:
    """All but `private` may be published. Two equal packets are the same revision of a case."""

    code: str
    schema: dict[str, Any]
    files: Mapping[str, bytes]
    """The starting files, without the schema, case.json and manifest.json."""
    private: Mapping[str, bytes] = field(default_factory=dict)
    """The key's files, by their paths within private/. Labels for breaking results down go in facts.json."""
    kind: str = "office"
    title: str = ""
    """Default: the code."""
    function: str = ""
    family: str = ""
    """Default: the code, so that the case is a cluster of its own."""
    tags: tuple[str, ...] = ()
    assignment: str = ""
    """The path of the brief. Default for an office: the only .eml at the top."""
    details: dict[str, Any] = field(default_factory=dict)
    """What else its kind shows to whoever works it."""
    revision: int = field(default=1, compare=False)
    """The lowest number under which it may be stored."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What its reader left out."""

    def __post_init__(self) -> None:
        emails = [path for path in self.files if "/" not in path and path.lower().endswith(".eml")]
        vars(self).update(
            files=Files(self.files),
            private=Files(self.private),
            title=self.title or self.code,
            family=self.family or self.code,
            tags=tuple(sorted(set(self.tags))),
            assignment=self.assignment or (emails[0] if self.kind == "office" and len(emails) == 1 else ""),
        )

    @cached_property
    def schema_json(self) -> str:
        return json.dumps(self.schema, ensure_ascii=False)

    @cached_property
    def fingerprint(self) -> str:
        """The hash of all that an agent is given. The order of the schema's fields counts."""
        return digest_of([self.kind, self.assignment, self.details, self.schema_json, Files(self.files).hashes])

    @cached_property
    def key_digest(self) -> str:
        """The hash of the private files, or "" without any."""
        return digest_of(Files(self.private).hashes) if self.private else ""

    @cached_property
    def scripts(self) -> list[str]:
        """The paths that its script checks name."""
        checks = parse_json(self.private.get("checks.json", b"[]"), f"{self.code}/{PRIVATE}checks.json")
        entries = [check for check in checks if isinstance(check, dict)] if isinstance(checks, list) else []
        return [str(check.get("path")) for check in entries if check.get("type") == "script"]

    @property
    def facts(self) -> dict[str, Any]:
        return json.loads(self.private.get("facts.json", b"{}"))


def json_bytes(value: Any) -> bytes:
    """The content of a JSON file, for people to read and edit."""
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()
