"""From a draft to a packet. A repair applies only the author's changes to its base, so the rest stays as it was."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from casework.authoring._email import write_email
from casework.authoring._items import TYPES, Inputs, Item, Made, Problem, inputs_by_item, make, unused_name
from casework.authoring._loading import has_email, key_of, passes
from casework.checks.pointers import pointer_to
from casework.packet_format.packet import PRIVATE, File, Files, Packet, json_bytes
from casework.packet_format.parsing import text_of

EXAMPLES = f"{PRIVATE}reference/"
_NEEDED = {
    "title": "Give the case a title.",
    "subject": "Give the email a subject.",
    "body": "Write the email.",
    "explanation": "Explain how the right answer follows from the records.",
}
_NO_FIELDS = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


@dataclass
class Built:
    packet: Packet
    problems: dict[str, str]
    """What is left to do, by the name of its input."""

    @property
    def has_whole_key(self) -> bool:
        return self.problems.keys() <= _NEEDED.keys()


def build(
    code: str, items: list[Item], typed: Mapping[str, str], files: Mapping[str, File], base: Packet | None
) -> Built:
    """`files` are by their paths in the packet. An item with a problem is left as it was, or left out."""
    inputs, inputs_of = Inputs(typed), inputs_by_item(typed)
    start = base or Packet(code=code, schema=_NO_FIELDS, files={"assignment.eml": b""})
    needed = _NEEDED.keys() - (() if has_email(base) else ("subject", "body"))
    problems = {name: message for name, message in _NEEDED.items() if name in needed and not inputs[name]}
    key = _Key(start)
    for item in items:
        try:
            key.apply(item, inputs_of(item))
        except Problem as problem:
            problems[f"{item['id']}-{problem.suffix}"] = f"{name_of(item, inputs_of(item))}: {problem}"
    asked_before, asked = _documents(items, inputs_of)
    for path in (path for path in asked if EXAMPLES + path not in files):
        problems[f"{asked[path]}-example"] = f"Upload an example of {path} that passes."
    added, dropped = [path for path in asked if path not in asked_before], asked_before - asked.keys()
    examples = asked.keys() | {path.removeprefix("reference/") for path in start.private} - dropped
    checks = [check for check in key.checks if check]
    if problems.keys() <= _NEEDED.keys() and not any(check.get("required", True) for check in checks):
        problems["add"] = "Add a field, a document or a rubric that is required to pass."

    public: dict[str, File | bytes] = {path: file for path, file in files.items() if not path.startswith(EXAMPLES)}
    if has_email(base):
        public[start.assignment] = write_email(typed, start.files[start.assignment])
    private: dict[str, File | bytes] = {
        **{path: file for path, file in Files(start.private).entries.items() if not path.startswith("reference/")},
        **{f"reference/{path}": files[EXAMPLES + path] for path in examples if EXAMPLES + path in files},
        **key.scripts,
    }
    for name, was, now in zip(("checks.json", "reference.json"), key_of(start), (checks, key.reference), strict=True):
        if json_bytes(was) != json_bytes(now) or name not in private:
            private[name] = json_bytes(now)
    if inputs["explanation"] != text_of(start.private.get("explanation.md", b"\n")).strip():
        private["explanation.md"] = f"{inputs['explanation']}\n".encode()
    labels: dict[str, Any] = {name: inputs[name] for name in ("title", "function", "family")}
    packet = replace(
        start,
        schema=_asking_for(key.ordered_schema(), added, dropped),
        files=Files(public),
        private=Files(private),
        tags=tuple(inputs.lines("tags")),
        **labels,
    )
    return Built(packet, problems)


def name_of(item: Item, inputs: Inputs) -> str:
    if item["type"] == "kept":
        return item["summary"]
    return inputs["label"] or (inputs["path"] if item["type"] == "document" else "") or TYPES[item["type"]]


def _documents(items: list[Item], inputs_of: Callable[[Item], Inputs]) -> tuple[set[str], dict[str, str]]:
    """The documents that the base asked for, and those asked for now, each with the id of its first item."""
    about = [item for item in items if item["type"] in ("document", "rubric")]
    now = {inputs_of(item)["path"]: item["id"] for item in reversed(about) if not item.get("removed")}
    now.pop("", None)
    return {item["was"]["path"] for item in about if "was" in item} - {""}, dict(reversed(now.items()))


def _asking_for(schema: dict[str, Any], added: list[str], dropped: set[str]) -> dict[str, Any]:
    """`x-files` tells an agent, and the desk, what to hand in."""
    if not added and not (dropped and "x-files" in schema):
        return schema
    listed = schema.get("x-files")
    earlier = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    kept = [one for one in earlier if str(one.get("path")).removeprefix("outbox/") not in {*dropped, *added}]
    return schema | {"x-files": kept + [{"path": f"outbox/{path}", "title": path} for path in added]}


@dataclass
class _Key:
    """The schema, checks and reference, as items are applied to those of the base."""

    base: Packet
    scripts: dict[str, bytes] = field(default_factory=dict)
    _order: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.schema = copy.deepcopy(self.base.schema)
        checks, self.reference = key_of(self.base)
        self.checks: list[dict[str, Any] | None] = list(checks)

    def apply(self, item: Item, inputs: Inputs) -> None:
        path, at = item.get("path"), item.get("check")
        if item.get("removed"):
            if at is not None:
                self.checks[at] = None
            if path:
                self._remove_field(path)
            return
        if item["type"] != "kept":
            before, after = make(item, Inputs(item["was"])) if "was" in item else Made(), make(item, inputs)
            if after.schema:
                path = path or [unused_name(inputs["label"], [*self._order, *self.base.schema.get("properties", ())])]
                self._set_field(path, before, after, None if at is None else self.checks[at])
            if at is not None:
                self.checks[at] = _patched(self.checks[at], before.check, after.check)
            elif after.check:
                self._add_check(after.check, path, inputs)
        self._order += path[:1] if path else []

    def _parent(self, path: list[str]) -> dict[str, Any]:
        node = self.schema
        for name in path[:-1]:
            node = node["properties"][name]
        return node

    def _answers_beside(self, path: list[str]) -> dict[str, Any]:
        answers = self.reference
        for name in path[:-1]:
            if not isinstance(answers.get(name), dict):
                answers[name] = {}
            answers = answers[name]
        return answers

    def _set_field(self, path: list[str], before: Made, after: Made, check: dict[str, Any] | None) -> None:
        parent, name = self._parent(path), path[-1]
        fields = parent.setdefault("properties", {})
        if name not in fields and after.answer is not None:
            parent.setdefault("required", []).append(name)
        fields[name] = _patched(fields.get(name), before.schema, after.schema)
        if after.answer != before.answer or (check and not passes(self.base, check, self.reference)):
            self._answers_beside(path)[name] = after.answer
            if after.answer is None:
                del self._answers_beside(path)[name]

    def _remove_field(self, path: list[str]) -> None:
        parent = self._parent(path)
        del parent["properties"][path[-1]]
        with suppress(ValueError):
            parent.get("required", []).remove(path[-1])
        self._answers_beside(path).pop(path[-1], None)

    def _add_check(self, check: dict[str, Any], path: list[str] | None, inputs: Inputs) -> None:
        label = inputs["path"].replace(".", " ") if check["type"] == "file" else check["type"]
        taken = [one["id"] for one in self.checks if one] + [name.removesuffix(".py") for name in self.base.private]
        name = unused_name(path[-1] if path else label, taken)
        if check["type"] == "script":
            check["path"], self.scripts[f"{name}.py"] = f"{name}.py", f"{inputs['code']}\n".encode()
        self.checks.append({"id": name, **({"field": pointer_to(path)} if path else {}), **check})

    def ordered_schema(self) -> dict[str, Any]:
        if not (fields := self.schema.get("properties")):
            return self.schema
        return self.schema | {"properties": {name: fields[name] for name in [*self._order, *fields] if name in fields}}


def _patched(original: Any, before: Any, after: Any) -> Any:
    """A three-way merge: `original`, with the changes that lead from `before` to `after`."""
    if before == after:
        return original
    if not all(isinstance(value, dict) for value in (original, before, after)):
        return after
    kept = {name: value for name, value in original.items() if name in after or name not in before}
    changed = [name for name in after if before.get(name) != after[name]]
    return kept | {name: _patched(original.get(name), before.get(name), after[name]) for name in changed}
