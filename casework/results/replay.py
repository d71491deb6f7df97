"""An attempt as frames to step through: its start, each tool call, and last its submission."""

import difflib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from casework.checks.pointers import pointer_to, schemas_at
from casework.documents import Document
from casework.documents.stored import stored_document
from casework.grading.grades import latest_grades
from casework.models import CaseAttempt, Grade, Submission
from casework.results.opening import Opened, opened_by, sort_records
from casework.running.tasks import JOB_KINDS
from civi.clients.wire import as_dict, as_text, read_object
from civi.models import Task
from civi.packing import unpack
from civi.text import clean_json

_FILES_SHOWN, _MOST_DIFF_LINES = 3, 2000
_SINGLE_EDIT = ("oldText", "newText")
_THINKING = re.compile(r"<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)


class Panel(NamedTuple):
    """A file beside a frame. `before` and `after` are the hashes of its content, or "" where it had none."""

    action: str
    path: str
    before: str
    after: str


@dataclass(frozen=True)
class Frame:
    number: int
    kind: str
    """start, tool, reply (a turn without a call), unanswered (one whose calls were not run) or end."""
    title: str
    arguments: dict[str, str] = field(default_factory=dict)
    output: str = ""
    prose: str = ""
    reasoning: str = ""
    seconds: float | None = None
    panels: list[Panel] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)
    """What its kind of case recorded with the step."""
    answer: Any = None
    """What was handed in, on the last frame."""

    @property
    def answer_text(self) -> str:
        return _as_typed(self.answer)

    @property
    def label(self) -> str:
        """Its main argument, in brief."""
        main = next(filter(None, map(self.arguments.get, ("path", "command", "expression", "table", "left"))), "")
        return " ".join(main[:200].split())


class Replay:
    """An attempt as a sequence of frames. Reads every step once. No file is read until `shown` is asked for it."""

    def __init__(self, attempt: CaseAttempt) -> None:
        self.attempt, self.case = attempt, attempt.case
        self.records = dict(self.case.files.values_list("path", "blob"))
        self.frames: list[Frame] = []
        self._files, self._parameters = dict(self.records), dict[str, Any]()
        self._opened: list[Opened] = []
        self._said: dict[str, Any] = {}
        self._invalid_arguments: list[str] = []
        for packed in attempt.steps.order_by("number").values_list("packed", flat=True).iterator(20):
            self._add(clean_json(unpack(packed)))
        self.has_steps = bool(self.frames)
        if not self.frames or self.frames[-1].kind != "end":
            self._end("The submission" if attempt.finished_at else "Not finished yet")

    @cached_property
    def submission(self) -> Submission | None:
        return Submission.objects.filter(attempt=self.attempt).first()

    @cached_property
    def fault(self) -> str:
        """What last stopped an attempt that is not finished."""
        tasks = Task.objects.filter(kind__in=JOB_KINDS, part=self.attempt.run_id, item=self.attempt.pk)
        return tasks.exclude(state=Task.State.DONE).values_list("error", flat=True).first() or ""

    @cached_property
    def grade(self) -> Grade | None:
        return latest_grades([self.submission.pk]).first() if self.submission else None

    @cached_property
    def sorted_records(self) -> dict[str, list[str]]:
        return sort_records(self._opened, self.records)

    def panels(self, frame: Frame) -> list[Panel]:
        if frame.kind != "end" or not self.submission:
            return frame.panels
        handed_in = self.submission.files.order_by("path").values_list("path", "blob")
        return [*(Panel("Handed in", f"outbox/{path}", "", blob) for path, blob in handed_in), *frame.panels]

    def shown(self, frame: Frame, first: int = 0) -> dict[str, Any]:
        """A frame's context for casework/results/_frame.html: a few of its files with their content, and the rest by
        name.
        """
        panels = list(enumerate(self.panels(frame)))
        chosen = panels[first : first + _FILES_SHOWN]
        return {
            "frame": frame,
            "panels": [{"panel": panel, **_content(panel)} for _, panel in chosen],
            "other_panels": panels[:first] + panels[first + _FILES_SHOWN :],
        }

    def without_reasoning(self, frame: Frame) -> Frame:
        """Keeps only the arguments that the tool takes, since a model may put its thoughts in others."""
        schema, also = self._parameters.get(frame.title, {}), _SINGLE_EDIT if frame.title == "edit" else ()
        arguments = {
            name: _without_thinking(text)
            for name, text in frame.arguments.items()
            if name in also or _has(schema, name)
        }
        if isinstance(answer := frame.answer, dict):
            answer = {name: value for name, value in answer.items() if _has(self.case.schema, name)}
        title = frame.title if frame.kind != "tool" or frame.title in self._parameters else "A tool that does not exist"
        notes = {} if _THINKING.search(json.dumps(frame.notes)) else frame.notes
        kept = {"arguments": arguments, "output": _without_thinking(frame.output), "answer": _without_thinking(answer)}
        return replace(frame, title=title, notes=notes, prose="", reasoning="", **kept)

    def _frame(self, kind: str, title: str, **fields: Any) -> None:
        self.frames.append(Frame(len(self.frames) + 1, kind, title, **fields))

    def _end(self, title: str, **fields: Any) -> None:
        if self._said:
            self._frame("unanswered", "A reply whose calls were not run", **self._said)
        self._frame("end", title, answer=self.submission and clean_json(self.submission.answer), **fields)

    def _add(self, step: Mapping[str, Any]) -> None:
        message = step["messages"][-1] if step["messages"] else {}
        text = _message_text(step)
        if step["type"] == "start":
            functions = [tool["function"] for tool in step["setup"].get("tools", ())]
            self._parameters = {function["name"]: function["parameters"] for function in functions}
            brief = self.case.assignment
            panels = [Panel("The brief", brief, "", self.records[brief])] if brief in self.records else []
            self._frame("start", "The assignment", output=text, panels=panels)
        elif step["type"] == "model":
            self._said = {"prose": text, "reasoning": _reasoning(message)}
            self._invalid_arguments = _invalid_arguments(step)
            if not message.get("tool_calls"):
                self._frame("reply", "A reply without a call", **self._said)
                self._said = {}
        elif step["type"] == "tool":
            call = step["call"]
            # A data tool says itself what it read.
            self._opened.append(opened := opened_by(call, text, () if "notes" in step else self._files))
            read = [Panel("Opened", path, "", self._files[path]) for path in sorted(opened.named)]
            matched = [] if opened.perhaps == self._files.keys() else sorted(opened.perhaps - opened.named)
            read += [Panel("Perhaps opened", path, "", self._files[path]) for path in matched]
            changes = self._changes(step)
            changed = {panel.path for panel in changes}
            panels = changes + [panel for panel in read if panel.path not in changed]
            show = _item_by_item if "notes" in step else _as_typed
            arguments = {name: show(value) for name, value in call["arguments"].items()}
            if not arguments and self._invalid_arguments:
                arguments = {"Arguments that are not a JSON object": self._invalid_arguments.pop(0)}
            said, self._said = self._said | {"notes": step.get("notes", {})}, {}
            self._frame(
                "tool", call["name"], arguments=arguments, output=text, seconds=step["seconds"], panels=panels, **said
            )
        else:
            self._end("The submission", panels=self._changes(step), notes=step.get("notes", {}))

    def _changes(self, step: Mapping[str, Any]) -> list[Panel]:
        panels = []
        for path, entry in sorted(step.get("files", {}).items()):
            before, after = self._files.pop(path, ""), entry["sha256"] if entry and entry["kind"] == "file" else ""
            if after:
                self._files[path] = after
            if before != after:
                panels.append(
                    Panel("Changed" if before and after else "Made" if after else "Removed", path, before, after)
                )
        return panels


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _item_by_item(value: Any) -> str:
    if not (value and isinstance(value, list)):
        return _as_typed(value)
    return "\n".join(json.dumps(item, ensure_ascii=False) for item in value)


def _message_text(step: Mapping[str, Any]) -> str:
    """The text of a step's last message."""
    return _text(step["messages"][-1].get("content")) if step["messages"] else ""


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part["text"]) for part in content if isinstance(part, dict) and "text" in part)
    return content if isinstance(content, str) else ""


def _reasoning(message: Mapping[str, Any]) -> str:
    texts = (_text(message.get(name)) for name in ("reasoning", "reasoning_content", "reasoning_details"))
    return next(filter(None, texts), "")


def _invalid_arguments(step: Mapping[str, Any]) -> list[str]:
    """As the model sent them. The conversation has {} in their place."""
    sent = (as_text(as_dict(as_dict(call).get("function")).get("arguments")) for call in step.get("malformed", ()))
    return [text for text in sent if text and read_object(text.encode(), key="") is None]


def _has(schema: dict[str, Any], name: str) -> bool:
    return bool(schemas_at(schema, pointer_to([name])))


def _without_thinking(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_thinking(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_thinking, value))
    return _THINKING.sub("[reasoning left out]", value) if isinstance(value, str) else value


def _content(panel: Panel) -> dict[str, Any]:
    before, after = (stored_document(panel.path, blob) if blob else Document() for blob in (panel.before, panel.after))
    if not panel.before or after.problem or before.problem or before.text == after.text:
        return {"document": after if panel.after else before}
    return {"diff": _diff(before.text.splitlines(), after.text.splitlines())}


def _diff(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    """Each line with its mark. It starts near the first difference, because comparing is quadratic in the lines."""
    differing = (at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    start = max(next(differing, min(len(before), len(after))) - 3, 0)
    stop = start + _MOST_DIFF_LINES
    lines = list(difflib.unified_diff(before[start:stop], after[start:stop], lineterm=""))[3:]
    marked = [(line[0], line[1:]) if line[0] != "@" else (" ", "⋯") for line in lines]
    cut_short = max(len(before), len(after)) > stop
    return marked + [(" ", f"⋯ The lines after line {stop:,} were not compared.")] * cut_short
