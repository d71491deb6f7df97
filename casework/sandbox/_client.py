"""One running sandbox. What comes back from it is checked, since the programs inside are not trusted."""

import hashlib
import json
import math
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache
from io import BufferedReader, BufferedWriter
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, Self, cast

from casework.sandbox._backends import Backend, Limits

_GRACE_SECONDS = 60.0
_EXIT_SECONDS = 10.0
_LONGEST_LINE = 65_536
_LARGEST_MESSAGE = 16 * 1024**2
_CHUNK = 256 * 1024


class SandboxError(Exception):
    """The sandbox refused one request, such as a path that does not exist. It can take the next."""


class SandboxLost(Exception):
    """The sandbox did not start, was closed or stopped answering. Its files are gone."""


class Entry(NamedTuple):
    """One version of a file, a folder or a link."""

    kind: Literal["file", "folder", "link"] = "file"
    sha256: str = ""
    size: int = 0
    mode: int = 0o644
    target: str = ""


@dataclass(frozen=True)
class Output:
    content: bytes
    """Standard output and standard error, merged."""
    code: int | None
    """None if the command was stopped before it ended."""
    limit: str
    """What it exceeded, if anything: time, output, memory, processes or files."""


@cache
def _server_source() -> bytes:
    return Path(__file__).with_name("_server.py").read_bytes()


class Sandbox:
    """A connection to one running sandbox.

    Its files exist only in its memory, and it ends when our end of its pipe closes, even after `kill -9`.

    Paths are relative to the office, or absolute in /tmp. Only `hang_up` may be called from another thread.
    """

    def __init__(self, backend: Backend, limits: Limits = Limits()) -> None:  # noqa: B008
        self._limits = limits
        source = _server_source()
        command = backend.command(limits, ["-I", "-S", "-c", f"import sys; exec(sys.stdin.buffer.read({len(source)}))"])
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            raise SandboxLost(f"{command[0]}: {error.strerror}") from error
        self._requests = cast(BufferedWriter, self._process.stdin)
        self._replies = cast(BufferedReader, self._process.stdout)
        self._errors = cast(BufferedReader, self._process.stderr)
        self._deadline, self._ended = math.inf, threading.Event()
        threading.Thread(target=self._end_when_overdue, daemon=True).start()
        try:
            with self._exchange():
                self._requests.write(source)
                self._send(action="start", **asdict(limits), **backend.server_settings())
                self._receive()
        except SandboxError as error:
            self.close()
            raise SandboxLost(str(error)) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def hang_up(self) -> None:
        """Makes it end, without waiting."""
        with suppress(OSError):
            self._requests.raw.close()

    def close(self) -> None:
        """Ends every process in it, and returns once they are gone."""
        self._end()
        for stream in (self._requests, self._replies, self._errors):
            with suppress(OSError, ValueError):
                stream.close()

    def _end(self) -> None:
        self._ended.set()
        self.hang_up()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def run(self, command: str, *, seconds: float) -> Output:
        """Run a command in a new bash, in the office, without standard input."""
        with self._exchange(seconds):
            self._send(action="run", command=command, seconds=seconds)
            reply, content = self._receive()
            return Output(content, reply["code"], reply["limit"])

    def read(self, path: str, *, most: int, skipped_lines: int = 0) -> tuple[bytes, int]:
        """A file's content: at most `most` bytes, and the number of lines in the whole file."""
        with self._exchange():
            self._send(action="read", path=path, most=most, skipped_lines=skipped_lines)
            reply, content = self._receive()
            return content, reply["lines"]

    def write(self, path: str, content: Iterable[bytes], entry: Entry = Entry(mode=0)) -> None:  # noqa: B008
        """Makes the folders above it. Without an entry, an existing file keeps its mode."""
        with self._exchange():
            self._send(action="write", path=path, kind=entry.kind, mode=entry.mode, target=entry.target)
            for piece in content:
                for start in range(0, len(piece), _CHUNK):
                    self._send(size=len(chunk := piece[start : start + _CHUNK]))
                    self._requests.write(chunk)
            self._send(size=0)
            self._receive()

    def stop_processes(self) -> None:
        with self._exchange():
            self._send(action="stop")
            self._receive()

    def forget_changes(self) -> None:
        """The files as they are now are what `changes` compares with."""
        self._scan(lambda path, entry, file: None, silently=True, always=None)

    def changes(self, found: Callable[[str, Entry | None, IO[bytes]], None], *, always: str | None = None) -> None:
        """Calls `found` for each path that may have changed since the last time, and for all that start with `always`.

        It gets None for a path that is gone, and a file's content. Raises SandboxError if the files exceed a limit.
        """
        self._scan(found, silently=False, always=always and f"/office/{always}")

    def _scan(self, found: Callable[[str, Entry | None, IO[bytes]], None], **request: Any) -> None:
        with self._exchange():
            self._send(action="scan", **request)
            while "path" in (reply := self._receive()[0]):
                with tempfile.SpooledTemporaryFile(_CHUNK) as file:
                    entry = self._entry(reply, file) if reply["kind"] else None
                    found(_storable(reply["path"]).removeprefix("/office/"), entry, file)
        if reply.get("limit"):
            raise SandboxError(reply["limit"])

    def _entry(self, reply: dict[str, Any], file: IO[bytes]) -> Entry:
        if reply["kind"] != "file":
            return Entry(reply["kind"], target=_storable(reply.get("target", "")))
        digest = hashlib.sha256()
        while chunk := self._receive()[1]:
            digest.update(chunk)
            file.write(chunk)
            if file.tell() > self._limits.disk_bytes:
                raise SandboxLost("It sent a file larger than its disk.")
        return Entry("file", digest.hexdigest(), file.tell(), reply["mode"])

    def _send(self, **request: Any) -> None:
        self._requests.write(json.dumps(request).encode() + b"\n")

    def _receive(self) -> tuple[dict[str, Any], bytes]:
        self._requests.flush()
        reply = json.loads(self._replies.readline(_LONGEST_LINE))
        if "error" in reply:
            raise SandboxError(reply["error"])
        return reply, self._replies.read(max(0, min(reply["size"], _LARGEST_MESSAGE)))

    @contextmanager
    def _exchange(self, seconds: float = 0) -> Iterator[None]:
        self._deadline = time.monotonic() + seconds + _GRACE_SECONDS
        try:
            yield
        except (BrokenPipeError, ValueError) as error:
            self._end()
            said = b"" if self._errors.closed else self._errors.read1(2000)
            self.close()
            raise SandboxLost(said.decode(errors="replace").strip() or "It stopped.") from error
        finally:
            self._deadline = math.inf

    def _end_when_overdue(self) -> None:
        while not self._ended.wait(1):
            if time.monotonic() > self._deadline:
                self._end()


def _storable(name: str) -> str:
    """A name that is not UTF-8 gets a question mark for each stray byte."""
    return name.encode(errors="replace").decode()
