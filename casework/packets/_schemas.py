"""Whether a submission schema can be used. No reference is ever fetched."""

import json
from collections.abc import Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from casework.packets._paths import printable


@lru_cache(maxsize=256)
def schema_fault(schema_json: str) -> str:
    """What is wrong with it, or ""."""
    from jsonschema import Draft202012Validator, SchemaError, validators

    schema = json.loads(schema_json)
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        return "this is not a JSON Schema."
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
        if schema.get("type", "object") not in ("object", ["object"]):
            return "a submission is an object, so the schema’s “type” must be “object”."
        return _reference_fault(schema)
    except SchemaError as error:
        place = "/" + "/".join(map(str, error.absolute_path))
        return f"this is not a valid JSON Schema, at {printable(place)}: {printable(error.message)}."
    except RecursionError:
        return "this is nested too deeply."


def _reference_fault(schema: dict[str, Any]) -> str:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012, specification_with

    dialect = specification_with(schema.get("$schema", ""), default=DRAFT202012)
    root = dialect.create_resource(schema)
    waiting: list[tuple[Resource[Any], Any]] = [(root, Registry().resolver_with_root(root))]
    applies: dict[int, list[int]] = {}
    while waiting:
        resource, resolver = waiting.pop()
        if not isinstance(part := resource.contents, dict) or id(part) in applies:
            continue
        applies[id(part)] = [id(other) for other in _applied_in_place(part)]
        for reference in (part[word] for word in ("$ref", "$dynamicRef") if word in part):
            try:
                found = resolver.lookup(reference)
            except (Unresolvable, ValueError, TypeError, AttributeError):
                found = None
            if not found or not isinstance(found.contents, dict | bool):
                return f"“$ref” names {printable(str(reference))}, which is no schema in this file. Nothing is fetched."
            applies[id(part)].append(id(found.contents))
            waiting.append((dialect.create_resource(found.contents), found.resolver))
        waiting += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
    try:
        TopologicalSorter(applies).prepare()
    except CycleError:
        return "a “$ref” leads back to itself, so no submission could ever be checked."
    return ""


def _applied_in_place(part: dict[str, Any]) -> Iterator[Any]:
    """The subschemas that apply to the same value as `part` does."""
    for word in ("allOf", "anyOf", "oneOf", "not", "if", "then", "else"):
        if word in part:
            yield from part[word] if isinstance(part[word], list) else [part[word]]
