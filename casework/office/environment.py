"""An attempt in an office."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence

from casework.office.tools import office_tools
from casework.office.workspace import Workspace
from casework.packet_format.packet import OUTBOX
from casework.running.environment import Assignment, Environment, Json
from casework.sandbox import Entry
from casework.sandboxing import sandbox_backend
from civi.errors import Refused
from civi.tool_loop import Tool

_SCHEMA = "submission.schema.json"
_INSTRUCTIONS = """\
You work in a government office, and have been given an assignment. It is in the file {brief}. The office's files are \
in your working directory. They hold the records and rules that you need, and there is no network.

Emails are .eml files, and may have attachments. python3 has openpyxl, docx, pdfplumber and reportlab. If the \
assignment asks for a document, leave it in {outbox}: the files there are handed in with your answer."""


class OfficeEnvironment(Environment):
    def __init__(
        self, assignment: Assignment, *, steps: Sequence[Json], memory: str, seconds_left: Callable[[], float]
    ) -> None:
        self.assignment, self._seconds_left = assignment, seconds_left
        self._schema = json.dumps(assignment.schema, indent=2, ensure_ascii=False).encode() + b"\n"
        sha256 = hashlib.sha256(self._schema).hexdigest()
        self._schema_entry = Entry("file", sha256, len(self._schema))
        files: dict[str, Entry | None] = {_SCHEMA: self._schema_entry, **assignment.files}
        written = 0
        for step in steps:
            changes = {path: fields and Entry(**fields) for path, fields in step.get("files", {}).items()}
            written += sum(entry.size for entry in changes.values() if entry)
            files |= changes
        present = {path: entry for path, entry in files.items() if entry}
        self._workspace = Workspace(
            sandbox_backend(), present, load=self._load, store=assignment.store, written=written
        )

    @classmethod
    def check(cls, *, memory: str) -> None:
        if memory != "none":
            raise Refused(
                "The evidence memory is for data analysis. Choose only those cases (--kind analysis), or no memory."
            )
        sandbox_backend()

    def instructions(self) -> str:
        return _INSTRUCTIONS.format(brief=self.assignment.brief_path, outbox=OUTBOX)

    def tools(self) -> list[Tool]:
        return office_tools(self._workspace, seconds_left=self._seconds_left)

    def after_tool_call(self) -> Json:
        changes = self._workspace.take_changes()
        return {"files": {path: entry and entry._asdict() for path, entry in changes.items()}}

    def freeze(self) -> dict[str, str]:
        return {path: entry.sha256 for path, entry in self._workspace.freeze().items()}

    def stop(self) -> None:
        self._workspace.stop()

    def close(self) -> None:
        self._workspace.close()

    def _load(self, sha256: str) -> Iterable[bytes]:
        return [self._schema] if sha256 == self._schema_entry.sha256 else self.assignment.load(sha256)
