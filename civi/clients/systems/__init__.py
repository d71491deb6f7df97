"""A team's own system: a Python function, an HTTP endpoint, or any JSON API through a mapping file.

A spec is JSON that says how to call one. It names code and addresses, so it must come only from the command line or
the settings, and never from a form or an imported file.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, Protocol

from civi.clients.llm import DEADLINE
from civi.clients.systems._endpoint import Endpoint
from civi.clients.systems._function import Function
from civi.clients.systems._mapping import read_mapping
from civi.errors import Refused

Spec = dict[str, Any]

KINDS = {"function": "Python function", "endpoint": "HTTP endpoint", "mapping": "JSON API"}


class System(Protocol):
    """A team's own system under test. Shared by all threads."""

    def call(self, request: dict[str, Any]) -> Any:
        """What the system returned for a question. It raises a `ServiceFault` if it returned nothing."""

    def close(self) -> None: ...


def read_spec(text: str) -> Spec:
    """A system's spec, from `package.module:function`, an address, or the path of a mapping file."""
    text = text.strip()
    if re.match(r"https?://|\$\{\w+\}", text, re.I):
        return {"kind": "endpoint", "url": text}
    if re.fullmatch(r"(?:[\w.]+|.+\.py):[^\W\d][\w.]*", text):
        return {"kind": "function", "target": text, "folder": str(Path.cwd())}
    if (path := Path(text)).suffix != ".py" and path.is_file():
        return {"kind": "mapping", **read_mapping(path)}
    raise Refused(
        f"“{text[:200]}” is not a mapping file that exists, an address that starts with http:// or https://, "
        "or a function written as package.module:function."
    )


def identity(spec: Spec) -> Spec:
    """The spec without the folder that a function was imported from, which may differ from one checkout to the next."""
    return {name: value for name, value in spec.items() if name != "folder"}


def digest(spec: Spec) -> str:
    """Such as `endpoint:3fa9c1`. It is too short to give away a secret in the address."""
    short = spec.get("digest") or hashlib.sha256(json.dumps(identity(spec), sort_keys=True).encode()).hexdigest()[:6]
    return f"{spec['kind']}:{short}"


def from_digest(text: str) -> Spec:
    """For an imported run: a spec that tells systems apart, and cannot call one."""
    kind, _, short = text.partition(":")
    if kind not in KINDS or not re.fullmatch("[0-9a-f]{6}", short):
        raise Refused("This must be empty, or as an export wrote it. A file cannot name code or an address to call.")
    return {"kind": kind, "digest": short}


def why_no_source(spec: Spec) -> str:
    """Why the system could not be given a page in a diagnosis, or "" if it can."""
    if spec["kind"] == "mapping" and not Endpoint.fields_sent(spec) & {"prompt", "source"}:
        return "its mapping sends neither {{prompt}} nor {{source}}, so it cannot be given the page"
    return ""


def connect(name: str, spec: Spec, *, deadline: float = DEADLINE) -> System:
    """A client for the system.

    Raises HaltingFault at once if the function cannot be imported, or the environment lacks a secret.
    """
    return (Function if spec["kind"] == "function" else Endpoint)(name, spec, deadline=deadline)
