"""From a stored case to the items and the typed text that a repair starts with.

An item remembers its field's `path`, the position of its `check` and what its inputs first held (`was`). What the
form cannot show is an item of the type `kept`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from casework.authoring._email import read_email
from casework.authoring._items import SCALARS, Inputs, Item, Problem, make
from casework.checks import OfficeChecker, Runtime
from casework.checks.pointers import pointer_to, value_at
from casework.desk.numbers import unmistakable
from casework.packet_format.packet import Packet, json_bytes
from casework.packet_format.parsing import parse_json, text_of
from civi.errors import Refused

_CHECK_TYPES = {"number": ["number"], "date": ["date", "equals"], "list": ["set", "sequence"], "table": ["rows"]}
_MOST_ROWS = 200


def key_of(packet: Packet) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Its checks and its reference, which are empty where it has none."""
    reference = parse_json(packet.private.get("reference.json", b"{}"), "reference.json")
    checks = parse_json(packet.private.get("checks.json", b"[]"), "checks.json")
    return checks, reference if isinstance(reference, dict) else {}


def passes(packet: Packet, check: dict[str, Any], answer: dict[str, Any]) -> bool:
    """Whether an answer passes one check on a field."""
    try:
        checker = OfficeChecker(packet.schema, {"checks.json": json_bytes([check | {"required": True}])})
    except Refused:
        return False
    return bool(checker.check(answer, {}, Runtime())[0].passed)


def has_email(packet: Packet | None) -> bool:
    return packet is None or packet.assignment.lower().endswith(".eml")


def load(packet: Packet) -> tuple[list[Item], dict[str, str]]:
    checks, reference = key_of(packet)
    items = [_field(packet, path, node, checks, reference) for path, node in _fields(packet.schema, [])]
    shown = {item.get("check") for item in items}
    items += [_other_check(check, at) for at, check in enumerate(checks) if at not in shown]
    typed = {
        "title": packet.title,
        "function": packet.function,
        "family": "" if packet.family == packet.code else packet.family,
        "tags": "\n".join(packet.tags),
        "explanation": text_of(packet.private.get("explanation.md", b"\n")).strip(),
        **(read_email(packet.files[packet.assignment]) if has_email(packet) else {}),
    }
    for number, item in enumerate(items, start=1):
        item["id"] = f"f{number}"
        typed |= {f"f{number}-{suffix}": text for suffix, text in item.get("was", {}).items()}
    return items, typed


def _fields(schema: dict[str, Any], path: list[str]) -> Iterator[tuple[list[str], Any]]:
    for name, node in schema.get("properties", {}).items():
        if isinstance(node, dict) and node.get("type") == "object" and node.get("properties"):
            yield from _fields(node, [*path, name])
        else:
            yield [*path, name], node


def _type_of(node: Any) -> str:
    if not isinstance(node, dict) or node.keys() & {"$ref", "allOf", "anyOf", "oneOf", "prefixItems"}:
        return "kept"
    if "enum" in node:
        return "choice" if all(isinstance(choice, str) for choice in node["enum"]) else "kept"
    match node.get("type"):
        case "number" | "integer":
            return "number"
        case "boolean":
            return "yesno"
        case "string":
            return "date" if node.get("format") == "date" else "text"
        case "array" if _type_of(node.get("items")) in ("text", "choice"):
            return "list"
        case "array" if isinstance(node.get("items"), dict) and (columns := node["items"].get("properties")):
            return "table" if all(_type_of(column) in SCALARS for column in columns.values()) else "kept"
    return "kept"


def _field(packet: Packet, path: list[str], node: Any, checks: list[Any], reference: dict[str, Any]) -> Item:
    kind, pointer = _type_of(node), pointer_to(path)
    kept = {"type": "kept", "path": path, "summary": f"The field “{' › '.join(path)}”"}
    if kind == "kept":
        return kept
    fitting = _CHECK_TYPES.get(kind, ["equals"])
    at = next((at for at, one in enumerate(checks) if one.get("field") == pointer and one["type"] in fitting), None)
    check, answer = {} if at is None else checks[at], None
    with suppress(LookupError):
        answer = value_at(reference, pointer)
    if check and not (kind == "table" and passes(packet, check, reference) and check.get("ignore")):
        answer = check["expect"]
    item: Item = {"type": kind, "path": path, "check": at}
    was = _described(path[-1], node) | {"weight": _weight(check), "also": _text(check.get("also"))}
    if kind != "table":
        was |= {"answer": _text(answer), "tolerance": _text(check.get("tolerance") or None)}
        if kind == "list":
            was |= {"order": check.get("type", "set"), "choices": _text(node["items"].get("enum"))}
    elif isinstance(rows := answer or [], list) and len(rows) <= _MOST_ROWS and all(isinstance(r, dict) for r in rows):
        item |= {"names": list(node["items"]["properties"]), "columns": len(node["items"]["properties"])}
        was |= _table(node["items"]["properties"], check, rows)
    else:
        return kept
    return _if_shown_whole(item | {"was": was}, answer) or kept


def _described(name: str, node: dict[str, Any]) -> dict[str, str]:
    return {
        "label": node.get("title") or name.replace("_", " ").capitalize(),
        "help": node.get("description", ""),
        "unit": _text(node.get("x-unit")),
        "choices": _text(node.get("enum")),
    }


def _table(columns: dict[str, Any], check: dict[str, Any], rows: list[dict[str, Any]]) -> dict[str, str]:
    was: dict[str, str] = {}
    tolerance = check.get("tolerance", 0)
    key, ignored = _listed(check.get("key", next(iter(columns)))), _listed(check.get("ignore", []))
    for at, (name, node) in enumerate(columns.items()):
        column = _described(name, node) | {
            "type": _type_of(node),
            "role": "key" if name in key else "none" if name in ignored else "checked",
            "tolerance": _text((tolerance.get(name) if isinstance(tolerance, dict) else tolerance) or None),
        }
        was |= {f"c{at}-{suffix}": text for suffix, text in column.items()}
        was |= {f"r{number}-c{at}": _text(row.get(name)) for number, row in enumerate(rows)}
    return was


def _other_check(check: dict[str, Any], at: int) -> Item:
    kept = {"type": "kept", "check": at, "summary": f"The {check['type']} check “{check['id']}”"}
    if check["type"] not in ("file", "manual"):
        return kept
    was = {name: _text(check.get(name)) for name in ("path", "contains", "omits", "rubric")}
    was |= {"path": was["path"].removeprefix("outbox/"), "weight": _weight(check)}
    return {"type": "document" if check["type"] == "file" else "rubric", "check": at, "was": was}


def _if_shown_whole(item: Item, answer: Any) -> Item | None:
    """The item, if its inputs give the same answer back."""
    one_line = [text for suffix, text in item["was"].items() if re.fullmatch(r"answer|r\d+-c\d+", suffix)]
    if item["type"] != "list" and any("\n" in text for text in one_line):
        return None
    with suppress(Problem):
        if answer is None or make(item, Inputs(item["was"])).answer == answer:
            return item
    return None


def _weight(check: dict[str, Any]) -> str:
    return "none" if not check else "required" if check.get("required", True) else "optional"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return unmistakable(format(Decimal(str(value)), "f"))
        case list():
            return "\n".join(map(_text, value))
    return str(value)
