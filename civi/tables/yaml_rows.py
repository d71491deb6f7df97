"""A YAML mapping, read as one row. Every value stays text: `on` is Ontario, not true."""

import re
from typing import Any

from civi.errors import Refused
from civi.tables import limits, memory
from civi.tables.rows import Row, Sheet, header_key
from civi.text import clean

# A key, then something nested. A table's title may end in a colon too, but no indented key follows it.
_COMMENTS = r"(?:\s++|#[^\r\n]*+)*+"
_KEY = r"""["']?[\w -]{1,80}+["']?:"""
_START = re.compile(rf"{_COMMENTS}(?:---\s{_COMMENTS})?{_KEY}(?: *+\{{|{_COMMENTS}(?<=[ \t]){_KEY}\s)")
# PyYAML's nodes, at their densest.
_BYTES_PER_CHARACTER = 400


def looks_like_yaml(text: str) -> bool:
    return _START.match(text) is not None


def read_yaml(text: str, *, name: str) -> list[Sheet]:
    import yaml

    if len(text) > limits.MAX_YAML_BYTES:
        raise Refused(f"{name} is YAML of more than {limits.MAX_YAML_BYTES // limits.MEGABYTE} MB. Split it.")
    memory.hold_file(name, _BYTES_PER_CHARACTER * len(text))
    try:
        mapping = _value(yaml.compose(text, yaml.BaseLoader), name, seen=set())
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it holds a control character")
        raise Refused(
            f"{name}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML: {problem}."
        ) from error
    except RecursionError as error:
        raise Refused(f"{name} is nested too deeply.") from error
    values = {header_key(key): value for key, value in mapping.items()}
    memory.add(name, records=1 + text.count(":"), values=values.values())
    return [Sheet(name, "", list(values), [Row(name, "", 1, values)], {header_key(key): key for key in mapping})]


def _value(node: Any, name: str, seen: set[int]) -> Any:
    if node.id == "scalar":
        return clean(node.value)
    # A few aliases of aliases can stand for more values than memory holds.
    if id(node) in seen:
        raise Refused(f"{name}, line {node.start_mark.line + 1}: an alias repeats this. Write it out each time.")
    seen.add(id(node))
    if node.id == "sequence":
        return [_value(item, name, seen) for item in node.value]
    mapping = {}
    for key_node, item in node.value:
        if (key := str(_value(key_node, name, seen))) in mapping:
            raise Refused(f"{name}, line {key_node.start_mark.line + 1}: “{key}” is given twice.")
        mapping[key] = _value(item, name, seen)
    return mapping
