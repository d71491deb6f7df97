"""Mapping files: a template of another API's request, and the paths to the fields of its reply."""

import json
import re
from pathlib import Path
from typing import Any

from civi.errors import Refused

FIELDS = ("id", "prompt", "question", "options", "jurisdiction", "source")
PLACEHOLDER = re.compile(r"\$\{(?P<variable>\w+)\}|\{\{\s*(?P<field>\w+)\s*\}\}")

_KEYS = ("url", "method", "headers", "request", "response")
_RETURNED = ("reply", "retrieved", "cited", "cost", "searched")
_MAX_BYTES = 100_000


def read_mapping(path: Path) -> dict[str, Any]:
    import yaml

    if path.stat().st_size > _MAX_BYTES:
        raise Refused(f"{path.name} is too large for a mapping file: the limit is {_MAX_BYTES // 1000} kB.")
    try:
        loaded = (json.loads if path.suffix.lower() == ".json" else yaml.safe_load)(path.read_bytes())
        mapping = json.loads(json.dumps(loaded, default=str, allow_nan=False))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        # The parser's own message would quote the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else getattr(error, "lineno", None)
        raise Refused(
            f"{path.name} is not valid YAML or JSON{f' at line {line}' if line else ''}. "
            "Indent with spaces, not tabs. A value that starts with a {{placeholder}} needs quotation marks."
        ) from None
    if problem := _problem(mapping):
        raise Refused(f"{path.name}: {problem}")
    return mapping | {"method": mapping.get("method", "POST" if "request" in mapping else "GET").upper()}


def _problem(mapping: Any) -> str:
    if not isinstance(mapping, dict) or not isinstance(mapping.get("url"), str):
        return "a mapping needs a `url`, a `request` and a `response`."
    if unknown := [key for key in mapping if key not in _KEYS]:
        return f"`{unknown[0]}` is not one of {', '.join(_KEYS)}."
    if str(mapping.get("method", "POST")).upper() not in ("GET", "POST", "PUT"):
        return "`method` must be GET, POST or PUT."
    headers, response = mapping.get("headers", {}), mapping.get("response")
    if not isinstance(headers, dict) or not all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in headers):
        return "`headers` must hold names and their values."
    if not isinstance(response, dict) or "reply" not in response:
        return "`response` must give the path to the `reply`, such as `reply: choices.0.message.content`."
    for name, path in response.items():
        if name not in _RETURNED or not isinstance(path, str):
            return f"`response` takes a path for each of {', '.join(_RETURNED)}, and `{name}` is not one."
    if unknown := sorted(fields_in([mapping["url"], headers, mapping.get("request")]) - set(FIELDS)):
        return f"{{{{{unknown[0]}}}}} is not one of {', '.join(FIELDS)}."
    if fields_in([headers, re.sub(r"(?<![/:])[/?].*", "", mapping["url"])]):
        return "a question’s fields may go in the request, and in the path or query of the address, but nowhere else."
    if not fields_in([mapping["url"], mapping.get("request")]) & {"prompt", "question"}:
        return "the request must hold {{prompt}} or {{question}}."
    return ""


def fields_in(template: Any) -> set[str]:
    return {found["field"] for found in PLACEHOLDER.finditer(json.dumps(template)) if found["field"]}


def at_path(value: Any, path: str) -> Any:
    """`a.0.b` or `a[0].b`, where `*` stands for every item of a list. None if there is nothing there."""
    return _walk(value, re.findall(r"[^.\[\]]+", path.removeprefix("$")))


def _walk(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, dict):
        return _walk(value.get(step), rest)
    if isinstance(value, list) and step == "*":
        found = [one for item in value if (one := _walk(item, rest)) is not None]
        # Items that all lack the field mean a wrong path, not an empty list.
        return (
            [part for one in found for part in (one if isinstance(one, list) else [one])]
            if found or not value
            else None
        )
    if isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", step) and -len(value) <= int(step) < len(value):
        return _walk(value[int(step)], rest)
    return None
