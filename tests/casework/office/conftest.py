import hashlib
from contextlib import ExitStack

import pytest

from casework.office.tools import office_tools
from casework.office.workspace import Workspace
from casework.sandbox import Entry, Limits
from civi.tool_loop import ToolCall

SMALL = Limits(memory_bytes=200 * 1024**2, processes=32, disk_bytes=8 * 1024**2, files=200, output_bytes=1024**2)


class Office:
    """A workspace with its tools, and its file versions in a dictionary."""

    def __init__(self, backend, files, contents=None, limits=SMALL):
        self.contents = {} if contents is None else contents
        self.files = {path: one if isinstance(one, Entry) else self._entry(one) for path, one in files.items()}
        self.workspace = Workspace(backend, self.files, load=self._load, store=self._store, limits=limits)
        self.tools = {tool.name: tool for tool in office_tools(self.workspace, seconds_left=lambda: 60)}

    def _entry(self, content):
        self.contents[sha256 := hashlib.sha256(content).hexdigest()] = content
        return Entry("file", sha256, len(content))

    def _load(self, sha256):
        return [self.contents[sha256]]

    def _store(self, file):
        file.seek(0)
        self._entry(file.read())

    def result(self, tool, **arguments):
        result = self.tools[tool].run(ToolCall("call_1", tool, arguments))
        self.changes = self.workspace.take_changes()
        self.files = {path: entry for path, entry in (self.files | self.changes).items() if entry}
        return result

    def call(self, tool, **arguments):
        return self.result(tool, **arguments).text

    def bash(self, command, **arguments):
        return self.call("bash", command=command, **arguments)

    def content(self, path):
        return self.contents[self.files[path].sha256]


@pytest.fixture
def backend(bubblewrap):
    return bubblewrap


@pytest.fixture
def open_office(backend):
    with ExitStack() as stack:

        def open_one(files=(), **options):
            office = Office(backend, dict(files), **options)
            stack.enter_context(office.workspace)
            return office

        yield open_one


@pytest.fixture
def office(open_office):
    return open_office({"records/note.txt": b"Pay $45.\n"})
