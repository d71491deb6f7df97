"""One attempt's files in a sandbox, with every version recorded, so that the sandbox can be made again at any step."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import IO, Self

from casework.packet_format.packet import OUTBOX
from casework.sandbox import Backend, Entry, Limits, Sandbox, SandboxError, SandboxLost

_MOST_WRITTEN_BYTES = 1024**3

Changes = dict[str, Entry | None]
"""By path. None is a path that was removed."""


class Workspace:
    """An attempt's files, and the sandbox that works on them.

    Starts its sandbox when first needed. Paths are relative to the office, or absolute in /tmp.

    `load` gives the content with a hash, and `store` keeps a new version. `written` is the size of the versions that
    the attempt has stored so far.
    """

    def __init__(
        self,
        backend: Backend,
        files: Mapping[str, Entry],
        *,
        load: Callable[[str], Iterable[bytes]],
        store: Callable[[IO[bytes]], object],
        written: int = 0,
        limits: Limits = Limits(),  # noqa: B008
    ) -> None:
        self.limits = limits
        self._backend, self._load, self._store, self._written = backend, load, store, written
        folders = {str(folder) for path in files for folder in PurePosixPath(path).parents} - {".", "/", "/tmp"}
        self._files = dict.fromkeys({OUTBOX.rstrip("/"), *folders}, Entry("folder")) | dict(files)
        self._changes: Changes = {}
        self._sandbox: Sandbox | None = None
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def stop(self) -> None:
        """Ends every process, from any thread and without waiting. Whatever uses the workspace raises SandboxLost."""
        self._stopped = True
        if sandbox := self._sandbox:
            sandbox.hang_up()

    def work(self, action: Callable[[Sandbox], str]) -> str:
        """Runs one tool call, and records what it changed. Raises SandboxLost only if no sandbox can be started."""
        sandbox = self._running()
        try:
            try:
                text = action(sandbox)
            except SandboxError as error:
                text = f"Error: {error}."
            try:
                self._record(sandbox)
            except SandboxError as error:
                problem = self._exceeded(str(error))
            else:
                return text
        except SandboxLost:
            text, problem = "", "The office stopped during this call"
        self.close()
        self._running()
        return f"{text}\n\nError: {problem}. Every process was ended, and the files are as before this call.".strip()

    def take_changes(self) -> Changes:
        """What has changed since this was last called."""
        changes, self._changes = self._changes, {}
        return changes

    def freeze(self) -> dict[str, Entry]:
        """Ends every process, and then gives the regular files in the outbox, by their paths within it."""
        if sandbox := self._sandbox:
            try:
                sandbox.stop_processes()
                self._record(sandbox, always=OUTBOX)
            except (SandboxError, SandboxLost):
                if self._stopped:
                    raise
            self.close()
        in_outbox = {path: entry for path, entry in self._files.items() if path.startswith(OUTBOX)}
        return {path.removeprefix(OUTBOX): entry for path, entry in sorted(in_outbox.items()) if entry.kind == "file"}

    def _running(self) -> Sandbox:
        if self._sandbox:
            return self._sandbox
        if not self._stopped:
            sandbox = self._sandbox = Sandbox(self._backend, self.limits)
        if self._stopped:  # Perhaps while it was starting.
            raise SandboxLost("It was stopped.")
        try:
            for path, entry in sorted(self._files.items()):
                sandbox.write(path, self._load(entry.sha256) if entry.kind == "file" else (), entry)
            sandbox.forget_changes()
        except SandboxError as error:
            raise SandboxLost(f"The office’s files could not be put in place: {error}.") from error
        return sandbox

    def close(self) -> None:
        """Ends the sandbox. The recorded files stay, and the next tool call starts another."""
        if self._sandbox:
            self._sandbox.close()
            self._sandbox = None

    def _record(self, sandbox: Sandbox, always: str | None = None) -> None:
        changes: Changes = {}

        def found(path: str, entry: Entry | None, content: IO[bytes]) -> None:
            if entry == (before := self._files.get(path)):
                return
            if entry and entry.kind == "file" and entry.sha256 != (before and before.sha256):
                if self._written + entry.size > _MOST_WRITTEN_BYTES:
                    raise SandboxError("versions")
                self._written += entry.size
                self._store(content)
            changes[path] = entry

        sandbox.changes(found, always=always)
        self._changes |= changes
        self._files = {path: entry for path, entry in (self._files | changes).items() if entry}

    def _exceeded(self, limit: str) -> str:
        return {
            "files": f"There may be at most {self.limits.files:,} files and folders",
            "disk": f"The files may take at most {self.limits.disk_bytes // 1024**2:,} MB",
            "versions": f"All that you write may come to at most {_MOST_WRITTEN_BYTES // 1024**2:,} MB",
        }.get(limit, f"The files could not be recorded ({limit})")
