"""The four tools that every model gets in an office: bash, read, write and edit."""

import re
import shlex
from collections.abc import Callable
from typing import Any

from casework.office._editing import EditError, edited
from casework.office.workspace import Workspace
from casework.sandbox import Sandbox, SandboxError
from civi.text import clean
from civi.tool_loop import Tool, ToolCall, ToolResult

_MOST_LINES, _MOST_BYTES = 2000, 51_200
_LARGEST_EDITED_BYTES = 1_000_000
_CAP = f"{_MOST_LINES:,} lines or {_MOST_BYTES // 1024} kB"
_IMAGE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0", re.S)
# An image is untrusted too, so it is decoded inside.
_SHRINK = """
import base64, io, sys
from PIL import Image
image = Image.open(sys.stdin.buffer).convert("RGB")
image.thumbnail((2000, 2000))
for kind, options in [("png", {}), ("jpeg", {"quality": 80}), ("jpeg", {"quality": 30})]:
    image.save(saved := io.BytesIO(), kind, **options)
    if saved.tell() < 2_500_000:
        break
print(f"data:image/{kind};base64,{base64.b64encode(saved.getvalue()).decode()}", end="")
"""
_DATA_URL = re.compile(rb"data:image/(?:png|jpeg);base64,[\w+/=]+")


def _object(*optional: str, **properties: dict[str, Any]) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required}


_TEXT = {"type": "string"}
_PATH = _TEXT | {"description": "Relative to the office, or absolute."}
_COUNT = {"type": "integer", "minimum": 1}
_TOOLS = {
    "bash": (
        "Runs a command in a new bash shell in the office, without input. Files persist between calls; the current "
        f"folder and variables do not. Gives the last {_CAP} of its output and errors.",
        _object("timeout", command=_TEXT, timeout={"type": "number", "exclusiveMinimum": 0, "description": "Seconds."}),
    ),
    "read": (
        f"Gives the first {_CAP} of a text file, or shows an image. It does not convert PDF, Word or Excel files.",
        _object(
            "offset",
            "limit",
            path=_PATH,
            offset=_COUNT | {"description": "The first line to give, counted from 1."},
            limit=_COUNT | {"description": "The most lines to give."},
        ),
    ),
    "write": (
        "Writes a text file, in place of any that is there, and makes its folders.",
        _object(path=_PATH, content=_TEXT),
    ),
    "edit": (
        "Replaces text in a file. Each oldText must occur exactly once in the file as it is before any of the edits.",
        _object(path=_PATH, edits={"type": "array", "minItems": 1, "items": _object(oldText=_TEXT, newText=_TEXT)}),
    ),
}


def office_tools(workspace: Workspace, *, seconds_left: Callable[[], float]) -> list[Tool]:
    """After each call, `workspace.take_changes()` has what it did to the files."""
    tools = _Tools(workspace, seconds_left)
    return [Tool(name, description, parameters, tools.run) for name, (description, parameters) in _TOOLS.items()]


class _Tools:
    def __init__(self, workspace: Workspace, seconds_left: Callable[[], float]) -> None:
        from jsonschema import Draft202012Validator

        self._workspace, self._seconds_left = workspace, seconds_left
        self._validators = {name: Draft202012Validator(parameters) for name, (_, parameters) in _TOOLS.items()}
        self._images: list[str] = []

    def run(self, call: ToolCall) -> ToolResult:
        arguments = {name: value for name, value in call.arguments.items() if value is not None}
        if call.name == "edit" and "edits" not in arguments and "oldText" in arguments:
            arguments["edits"] = [dict(arguments)]
        if problem := next(self._validators[call.name].iter_errors(arguments), None):
            where = "/".join(map(str, problem.absolute_path)) or "the arguments"
            return ToolResult(f"Error in {where}: {problem.message[-300:]}.")
        known = {name: arguments[name] for name in _TOOLS[call.name][1]["properties"] if name in arguments}
        self._images = []
        text = self._workspace.work(lambda sandbox: getattr(self, f"_{call.name}")(sandbox, call, **known))
        return ToolResult(clean(text), self._images)

    def _bash(self, sandbox: Sandbox, call: ToolCall, command: str, timeout: float = float("inf")) -> str:
        seconds, limits = max(min(timeout, self._seconds_left()), 0.001), self._workspace.limits
        output = sandbox.run(command, seconds=seconds)
        lines = output.content.removesuffix(b"\n").split(b"\n")
        tail = b"\n".join(lines[-_MOST_LINES:])
        if len(tail) > _MOST_BYTES:
            tail = tail[-_MOST_BYTES - 1 :].partition(b"\n")[2] or tail[-_MOST_BYTES:]
        parts = [tail.decode(errors="replace")]
        if len(tail) + 1 < len(output.content):
            saved = f"/tmp/output-{re.sub(r'[^A-Za-z0-9]', '', call.id)[-24:]}.log"
            try:
                sandbox.write(saved, [output.content])
                parts.append(f"[This is the end of {len(lines):,} lines of output. All of it is in {saved}.]")
            except SandboxError as error:
                parts.append(f"[This is the end of {len(lines):,} lines of output. The rest was not saved: {error}.]")
        exceeded = {
            "time": f"ran for more than {seconds:.4g} seconds",
            "output": f"wrote more than {limits.output_bytes // 1024**2} MB of output",
            "memory": f"used more than {limits.memory_bytes // 1024**2:,} MB of memory",
            "processes": f"started too many processes (the limit is {limits.processes})",
            "files": f"made more than {limits.files:,} files",
        }
        if output.limit:
            parts.append(f"Error: the command {exceeded[output.limit]}, and was stopped.")
        elif output.code:
            parts.append(
                f"Error: the command exited with code {output.code if output.code > 0 else 128 - output.code}."
            )
        return "\n\n".join(filter(None, parts)) or "(no output)"

    def _read(self, sandbox: Sandbox, call: ToolCall, path: str, offset: int = 1, limit: int = _MOST_LINES) -> str:
        offset, limit = int(offset), min(int(limit), _MOST_LINES)
        content, total = sandbox.read(path, most=_MOST_BYTES + 1, skipped_lines=offset - 1)
        if offset == 1 and _IMAGE.match(content):
            return self._show_image(sandbox, path)
        if offset > max(total, 1):
            return f"Error: the file has only {total:,} lines."
        if b"\0" in content or content.startswith(b"%PDF"):
            return "This is not a text file. Open it with python3 in bash, which has pdfplumber, docx and openpyxl."
        lines = content.removesuffix(b"\n").split(b"\n")
        if len(content) > _MOST_BYTES:
            lines.pop()
        if not (lines := lines[:limit]):
            return f"Line {offset:,} is longer than {_MOST_BYTES // 1024} kB. Read it in parts with bash."
        following = offset + len(lines)
        more = f"\n\n[Lines {offset} to {following - 1} of {total}. Read on with offset={following}.]"
        return (b"\n".join(lines).decode(errors="replace") + (more if following <= total else "")) or "(empty file)"

    def _show_image(self, sandbox: Sandbox, path: str) -> str:
        command = f"python3 -P -W ignore -c {shlex.quote(_SHRINK)} < {shlex.quote(path)}"
        output = sandbox.run(command, seconds=max(min(60, self._seconds_left()), 0.001))
        if not _DATA_URL.fullmatch(output.content):
            return "Error: the image cannot be read."
        self._images.append(output.content.decode())
        return "The image is attached."

    def _write(self, sandbox: Sandbox, call: ToolCall, path: str, content: str) -> str:
        sandbox.write(path, [encoded := content.encode()])
        return f"Wrote {len(encoded):,} bytes to {path}."

    def _edit(self, sandbox: Sandbox, call: ToolCall, path: str, edits: list[dict[str, str]]) -> str:
        content, _ = sandbox.read(path, most=_LARGEST_EDITED_BYTES + 1)
        if len(content) > _LARGEST_EDITED_BYTES:
            return f"Error: the file is larger than {_LARGEST_EDITED_BYTES // 10**6} MB. Change it with bash."
        try:
            text = edited(content.decode(errors="surrogateescape"), [(one["oldText"], one["newText"]) for one in edits])
        except EditError as error:
            return f"Error: {error}"
        sandbox.write(path, [text.encode(errors="surrogateescape")])
        return f"Edited {path}."
