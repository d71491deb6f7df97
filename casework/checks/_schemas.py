"""Whether a submission schema can be used. No reference is ever fetched."""

import json
from collections.abc import Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from casework.checks._json import read_json
from casework.checks.pointers import referenced
from casework.packet_format.paths import printable
from civi.errors import Refused


def read_schema(content: str | bytes, name: str = "submission.schema.json") -> dict[str, Any]:
    """Refuses a schema that is not valid, refers outside itself or does not describe an object."""
    schema = read_json(content.encode(errors="replace") if isinstance(content, str) else content, name)
    if fault := _fault(json.dumps(schema)):
        raise Refused(f"{name}: {fault}")
    return schema


def dialect_of(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, Draft202012Validator)


@lru_cache(maxsize=256)
def _fault(schema_json: str) -> str:
    """What is wrong with it, or ""."""
    from jsonschema import SchemaError

    schema = json.loads(schema_json)
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        return "this is not a JSON Schema."
    if "draft-03" in schema.get("$schema", ""):
        return "draft 3 of JSON Schema is not supported."
    try:
        dialect_of(schema).check_schema(schema)
        if schema.get("type", "object") not in ("object", ["object"]):
            return "a submission is an object, so the schema’s “type” must be “object”."
        return _reference_fault(schema)
    except SchemaError as error:
        place = "/" + "/".join(map(str, error.absolute_path))
        return f"this is not a valid JSON Schema, at {printable(place)}: {printable(error.message)}."
    except RecursionError:
        return "this is nested too deeply."


def _reference_fault(schema: dict[str, Any]) -> str:
    from referencing.jsonschema import specification_with

    dialect = dialect_of(schema)
    specification = specification_with(dialect.META_SCHEMA["$schema"])
    waiting: list[Any] = [schema]
    keywords: set[str] = set()
    applies: dict[int, list[int]] = {}
    while waiting:
        if not isinstance(part := waiting.pop(), dict) or id(part) in applies:
            continue
        keywords |= part.keys() - ({"$schema", "$id"} if part is schema else set())
        applies[id(part)] = [id(other) for other in _applied_in_place(part)]
        if "$ref" in part:
            try:
                found = referenced(schema, str(part["$ref"]))
            except LookupError:
                found = None
            if not isinstance(found, dict | bool):
                reference = printable(str(part["$ref"]))
                return f"“$ref” names {reference}, which is no schema in this file. Nothing is fetched."
            if id(found) not in applies:
                dialect.check_schema(found)
            applies[id(part)].append(id(found))
            waiting.append(found)
        waiting += specification.subresources_of(part)
    # With these, the format check could not be held to its time limit.
    if unsupported := sorted(keywords & {"$dynamicRef", "$recursiveRef", "$schema", "$id"}):
        return f"“{unsupported[0]}” is not supported inside a schema. Use “$defs” and “$ref”."
    if keywords >= {"patternProperties", "unevaluatedProperties"}:
        return "with “patternProperties”, use “additionalProperties” in place of “unevaluatedProperties”."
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
