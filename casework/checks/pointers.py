"""JSON Pointers, into a submission and into the schema that describes it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_COMBINATIONS = ("allOf", "anyOf", "oneOf")


def pointer_to(path: Iterable[str | int]) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def parts_of(pointer: str) -> list[str]:
    return [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]


def value_at(value: Any, pointer: str) -> Any:
    """The value that a JSON pointer names. Raises LookupError where there is none."""
    for part in parts_of(pointer):
        if isinstance(value, list) and _INDEX.fullmatch(part):
            value = value[int(part)]
        elif isinstance(value, dict):
            value = value[part]
        else:
            raise LookupError(pointer)
    return value


def values_in(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """The value and everything in it, each with its path, parents first."""
    yield path, value
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, child in children:
        yield from values_in(child, (*path, name))


def referenced(schema: dict[str, Any], reference: str) -> Any:
    """What a `$ref` within the schema names. Raises LookupError for any other."""
    if reference == "#" or reference.startswith("#/"):
        return value_at(schema, unquote(reference[1:]))
    for _, node in values_in(schema):
        if isinstance(node, dict) and "$anchor" in node and reference == f"#{node['$anchor']}":
            return node
    raise LookupError(reference)


def branches(schema: dict[str, Any], nodes: Iterable[Any]) -> list[dict[str, Any]]:
    """These parts of the schema, and all that they refer to, combine or choose between."""
    found: dict[int, dict[str, Any]] = {}
    waiting = list(nodes)
    while waiting:
        node = waiting.pop(0)
        if isinstance(node, dict) and id(node) not in found:
            found[id(node)] = node
            waiting += [referenced(schema, node["$ref"])] if "$ref" in node else []
            waiting += [branch for keyword in _COMBINATIONS for branch in node.get(keyword, ())]
            waiting += [node.get("then"), node.get("else")]
    return list(found.values())


def schemas_at(schema: dict[str, Any], pointer: str) -> list[dict[str, Any]]:
    """The parts of the schema that describe a field. There are none if the schema lacks it."""
    nodes = branches(schema, [schema])
    for part in parts_of(pointer):
        children = [child for node in nodes for child in _children(node, part)]
        nodes = branches(schema, [{} if child is True else child for child in children])
    return nodes


def _children(node: dict[str, Any], part: str) -> list[Any]:
    if part in node.get("properties", {}):
        return [node["properties"][part]]
    if _INDEX.fullmatch(part) and ("items" in node or "prefixItems" in node or node.get("type") == "array"):
        items = node.get("items", True)
        first = items if isinstance(items, list) else node.get("prefixItems", [])
        return [first[int(part)] if int(part) < len(first) else items]
    mapped = [node.get("additionalProperties"), *node.get("patternProperties", {}).values()]
    return [child for child in mapped if isinstance(child, dict)]


def types_of(nodes: Iterable[dict[str, Any]]) -> list[str]:
    stated = [node["type"] for node in nodes if "type" in node]
    return [name for one in stated for name in ([one] if isinstance(one, str) else one)]


def choices_of(nodes: Iterable[dict[str, Any]]) -> list[Any]:
    return [choice for node in nodes for choice in ([node["const"]] if "const" in node else node.get("enum", ()))]
