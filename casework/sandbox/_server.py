"""The program that runs inside a sandbox, as its process 1, which the sandbox's other processes cannot signal.

Its source is sent on standard input, so it may use only the standard library, and only modules that load quickly.
Each message, in both directions, is a line of JSON followed by `size` bytes. It exits when standard input closes, and
the kernel then ends every other process.
"""
# ruff: noqa: PTH101, PTH103, PTH115, PTH118, PTH120, PTH123, PTH208, PTH211

from __future__ import annotations

import _thread
import ctypes
import json
import os
import resource
import select
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OFFICE, _TMP = "/office", "/tmp"
_PR_SET_DUMPABLE, _SIGKILL, _SIGPIPE, _SIGXFSZ = 4, 9, 13, 25
_CHUNK, _PAGE = 65_536, resource.getpagesize()
_QUIET_SECONDS, _LONGEST_DRAIN_SECONDS = 0.1, 1.0
_SAMPLE_MILLISECONDS = 50
# A file's time has the resolution of the kernel's tick, so one this new may change again without showing it.
_TICK_NANOSECONDS = 20_000_000

_requests, _replies = sys.stdin.buffer, sys.stdout.buffer
_config: dict[str, Any] = {}
_seen: dict[str, Any] = {}
_limits_hit: list[str] = []


def _send(content: bytes = b"", **fields: Any) -> None:
    _replies.write(json.dumps(fields | {"size": len(content)}).encode() + b"\n" + content)


def _processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()} - {1}


def _reap() -> dict[int, int]:
    """The exit code of each child that has ended."""
    ended = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            ended[child[0]] = os.waitstatus_to_exitcode(child[1])
    return ended


def _kill(*pids: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, _SIGKILL)


def _memory_of(pid: int) -> int:
    try:
        with open(f"/proc/{pid}/statm") as file:
            return int(file.read().split()[1]) * _PAGE
    except OSError:
        return 0


def _watch() -> None:
    """Enforces the limits on all processes together, since a resource limit holds for each alone."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLRDHUP)
    while not hang_up.poll(_SAMPLE_MILLISECONDS):
        if pids := _processes():
            disks = [os.statvfs(root) for root in (_OFFICE, _TMP, "/dev/shm")]
            usage = {
                "memory": sum(map(_memory_of, pids)) / _config["memory_bytes"],
                "processes": (len(pids) + 2) / _config["processes"],
                "files": sum(disk.f_files - disk.f_ffree for disk in disks) / (2 * _config["files"]),
            }
            if over := [name for name, share in usage.items() if share >= 1]:
                _limits_hit[:] = over
                _kill(-1)
    os._exit(0)


def _stop(spared: frozenset[int] | set[int] = frozenset()) -> None:
    while others := _processes() - spared:
        _kill(*(others if spared else [-1]))
        _reap()
        time.sleep(0.001)
        if spared and not any(map(_memory_of, others)):
            break  # Only zombies are left, which their spared parents have yet to collect.


def _run(command: str, seconds: float) -> None:
    _reap()
    _limits_hit.clear()
    earlier, output, (pipe, writing_end) = _processes(), bytearray(), os.pipe()
    try:
        streams = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
        streams += [(os.POSIX_SPAWN_DUP2, writing_end, stream) for stream in (1, 2)]  # type: ignore[misc]
        try:
            arguments, signals = ["bash", "-c", command], (_SIGPIPE, _SIGXFSZ)
            shell = os.posix_spawn(
                "/bin/bash", arguments, _config["environment"], file_actions=streams, setsid=True, setsigdef=signals
            )
        finally:
            os.close(writing_end)
        code, limit = _collect(shell, pipe, output, time.monotonic() + seconds)
    finally:
        os.close(pipe)
    if limit:
        _stop(earlier)
    _send(bytes(output[: _config["output_bytes"]]), code=code, limit=limit or "".join(_limits_hit[:1]))


def _collect(shell: int, pipe: int, output: bytearray, deadline: float) -> tuple[int | None, str]:
    """Waits for the shell, and then only briefly for a background child that holds the pipe."""
    code, is_open, pause = None, True, 0.0002
    while time.monotonic() < deadline:
        if code is None and (code := _reap().get(shell)) is not None:
            deadline = time.monotonic() + _LONGEST_DRAIN_SECONDS
        if not is_open:
            if code is not None:
                break
            time.sleep(pause := min(2 * pause, _QUIET_SECONDS))
        elif select.select([pipe], [], [], _QUIET_SECONDS)[0]:
            output += (chunk := os.read(pipe, _CHUNK))
            is_open = bool(chunk)
            if len(output) > _config["output_bytes"]:
                return code, "output"
        elif code is not None:
            break
    return code, "time" if code is None else ""


def _inside(path: str) -> str:
    real = os.path.realpath(os.path.join(_OFFICE, path))
    if not f"{real}/".startswith((f"{_OFFICE}/", f"{_TMP}/")):
        raise OSError(0, f"It is outside {_OFFICE} and {_TMP}")
    return real


def _open(path: str, flags: int) -> int:
    """Never waits on a pipe, and never follows a link that was made after the path was checked."""
    descriptor = os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW, 0o644)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "It is not a regular file")
    return descriptor


def _read(path: str, skipped_lines: int, most: int) -> None:
    content, lines, last = bytearray(), 0, b"\n"
    with open(_inside(path), "rb", opener=_open) as file:
        while piece := file.readline(_CHUNK):
            if lines >= skipped_lines and len(content) < most:
                content += piece
            lines, last = lines + piece.endswith(b"\n"), piece
    _send(bytes(content[:most]), lines=lines + (not last.endswith(b"\n")))


def _write(path: str, kind: str, mode: int, target: str, content: Iterator[bytes]) -> None:
    real = _inside(path)
    os.makedirs(real if kind == "folder" else os.path.dirname(real), exist_ok=True)
    if kind == "link":
        os.symlink(target, real)
    elif kind == "file":
        with open(real, "wb", opener=_open) as file:
            file.writelines(content)
        if mode:
            os.chmod(real, mode)
    _send()


def _walk() -> Iterator[tuple[str, os.stat_result]]:
    folders = [_OFFICE, _TMP]
    while folders:
        with suppress(FileNotFoundError):  # A background process may be removing things.
            if not os.access(folder := folders.pop(), os.R_OK | os.X_OK):
                os.chmod(folder, 0o755)
            for entry in os.scandir(folder):
                with suppress(FileNotFoundError):
                    yield entry.path, entry.stat(follow_symlinks=False)
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []


def _scan(silently: bool, always: str | None) -> None:
    """Sends every file, folder and link that has changed since the last scan, and the names of those that are gone."""
    recent = time.time_ns() - _TICK_NANOSECONDS
    found = dict(islice(_walk(), _config["files"] + 1))
    if len(found) > _config["files"]:
        return _send(limit="files")
    # Sparse files and hard links would come back at their full size.
    for root in (_OFFICE, _TMP):
        pages = sum(-(-status.st_size // _PAGE) for path, status in found.items() if path.startswith(root))
        if pages * _PAGE >= _config["disk_bytes"]:
            return _send(limit="disk")
    for path in _seen.keys() - found.keys():
        del _seen[path]
        _send(path=path, kind="")
    for path, status in found.items():
        version = (status.st_ino, status.st_ctime_ns, status.st_size)
        if not silently and (_seen.get(path) != version or (always and path.startswith(always))):
            try:
                _send_entry(path, status)
            except FileNotFoundError:
                _send(path=path, kind="")
        _seen[path] = version if status.st_ctime_ns < recent else None
    return _send()


def _send_entry(path: str, status: os.stat_result) -> None:
    if stat.S_ISREG(status.st_mode):
        if not status.st_mode & stat.S_IRUSR:
            os.chmod(path, status.st_mode | stat.S_IRUSR)
        with open(path, "rb", opener=_open) as file:
            _send(path=path, kind="file", mode=status.st_mode & 0o777 | stat.S_IRUSR)
            left = status.st_size
            while chunk := file.read(min(left, _CHUNK)):
                left -= len(chunk)
                _send(chunk)
            _send()
    elif stat.S_ISLNK(status.st_mode):
        _send(path=path, kind="link", target=os.readlink(path))
    else:
        _send(path=path, kind="folder" if stat.S_ISDIR(status.st_mode) else "")


def _stop_all() -> None:
    _stop()
    _send()


def _start(**config: Any) -> None:
    _config.update(config)
    if uid := config["uid"]:
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    # Other processes of this user can then neither trace this one nor reach its pipes through /proc.
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    os.chdir(_OFFICE)
    _thread.start_new_thread(_watch, ())
    limits = {resource.RLIMIT_DATA: config["memory_bytes"], resource.RLIMIT_FSIZE: config["disk_bytes"]}
    limits |= {resource.RLIMIT_NPROC: config["processes"]} if config["limits_processes"] else {}
    for which, most in (limits | {resource.RLIMIT_CORE: 0}).items():
        resource.setrlimit(which, (most, most))
    _send()


def _content() -> Iterator[bytes]:
    while size := json.loads(_requests.readline())["size"]:
        yield _requests.read(size)


def _serve() -> None:
    actions: dict[str, Callable[..., None]] = {
        "start": _start, "run": _run, "read": _read, "write": _write, "scan": _scan, "stop": _stop_all,
    }  # fmt: skip
    while line := _requests.readline():
        request = json.loads(line)
        if (action := request.pop("action")) == "write":
            request["content"] = _content()
        try:
            actions[action](**request)
        except (OSError, ValueError) as error:
            _send(error=getattr(error, "strerror", None) or str(error))
        for _ in request.get("content", ()):  # What a failed write left unread.
            pass
        _replies.flush()


if __name__ == "__main__":
    _serve()
