"""The command line that starts a sandbox, for bubblewrap and for podman or docker."""

import os
import secrets
import site
import sys
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

_MEGABYTE = 1024**2
_SHARED_MEMORY_BYTES = 16 * _MEGABYTE
_SPARE_MEMORY_BYTES = 128 * _MEGABYTE
_LIBRARIES = ("openpyxl", "pdfplumber", "python-docx", "reportlab")
_SYSTEM = ("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/bin", "/lib", "/lib64")
_ENVIRONMENT = {"HOME": "/tmp", "LANG": "C.UTF-8", "TZ": "UTC", "PYTHONDONTWRITEBYTECODE": "1"}


@dataclass(frozen=True)
class Limits:
    memory_bytes: int = 1024 * _MEGABYTE
    processes: int = 128
    disk_bytes: int = 512 * _MEGABYTE
    """For the office, and as much again for /tmp. Both are held in memory."""
    files: int = 5000
    output_bytes: int = 4 * _MEGABYTE
    """Of one command."""


class Backend(ABC):
    name: str

    @abstractmethod
    def command(self, limits: Limits, python_arguments: Sequence[str]) -> list[str]:
        """Runs Python as process 1 of a new sandbox."""

    @abstractmethod
    def server_settings(self) -> dict[str, Any]:
        """What the program inside must still do itself, and the environment that it gives to commands."""


class Bubblewrap(Backend):
    """The system's programs, this interpreter and a few libraries, all read-only. Nothing else of the machine."""

    name = "bubblewrap"

    def __init__(self, program: str, hidden: Sequence[Path]) -> None:
        self._program, self._hidden = program, hidden
        self._python = Path(sys.base_prefix, "bin", f"python{sysconfig.get_python_version()}").resolve()
        self._as_root = os.geteuid() == 0

    def command(self, limits: Limits, python_arguments: Sequence[str]) -> list[str]:
        # The kernel exempts root from the limit on processes, so root's sandbox changes to a user of its own.
        user = ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"] if self._as_root else []
        user = user or ["--unshare-user", "--disable-userns"]
        sizes = {"/office": limits.disk_bytes, "/tmp": limits.disk_bytes, "/dev/shm": _SHARED_MEMORY_BYTES}
        disks = [part for path, size in sizes.items() for part in ("--perms", "777", "--size", size, "--tmpfs", path)]
        parts = [
            *(self._program, "--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts"),
            *("--unshare-cgroup-try", "--hostname", "office", "--as-pid-1", "--new-session", "--clearenv"),
            *("--cap-drop", "ALL", *user, "--proc", "/proc", "--dev", "/dev", *disks, *self._mounts),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", self._python, *python_arguments),
        ]
        return list(map(str, parts))

    def server_settings(self) -> dict[str, Any]:
        environment = _ENVIRONMENT | {"PATH": "/opt/bin:/usr/bin:/bin", "PYTHONPATH": "/opt/libraries"}
        uid = 2**30 + secrets.randbelow(2**29) if self._as_root else None
        return {"uid": uid, "limits_processes": True, "environment": environment}

    @cached_property
    def _mounts(self) -> list[object]:
        interpreter = [self._python, Path(sys.base_prefix, "lib"), Path(sys.base_prefix, sys.platlibdir)]
        wanted = [*map(Path, (*_SYSTEM, "/etc/alternatives", "/etc/ld.so.cache")), *interpreter]
        shown = [path for path in dict.fromkeys(wanted) if path.exists()]
        mounts: list[object] = []
        for path in shown:
            # bubblewrap would make the folders above a mount private to their owner.
            mounts += [part for folder in path.parents[-2::-1] for part in ("--perms", "755", "--dir", folder)]
            is_link = path.is_symlink() and path.parent == Path("/")
            mounts += ["--symlink", path.readlink(), path] if is_link else ["--ro-bind", path, path]
        for path in self._masked(shown):
            mounts += ["--tmpfs", path, "--remount-ro", path]
        mounts += [
            part for folder in ("", "/bin", "/libraries") for part in ("--perms", "755", "--dir", f"/opt{folder}")
        ]
        mounts += ["--symlink", self._python, "/opt/bin/python3", "--symlink", self._python, "/opt/bin/python"]
        return mounts + [
            part for path in _library_paths() for part in ("--ro-bind", path, f"/opt/libraries/{path.name}")
        ]

    def _masked(self, shown: list[Path]) -> list[Path]:
        """CIVI may be installed, and its data kept, below a folder that is shown."""
        installed = [*map(Path, site.getsitepackages([sys.prefix, sys.base_prefix])), Path(__file__).parents[2]]
        hidden = {path.resolve() for path in (*installed, *self._hidden) if path.is_dir()}
        below = [path for path in hidden if not set(path.parents).isdisjoint(shown)]
        return sorted(path for path in below if set(path.parents).isdisjoint(below))


def _library_paths() -> list[Path]:
    return sorted(
        {
            Path(str(distribution.locate_file(file.parts[0])))
            for distribution in dict(_with_requirements(_LIBRARIES)).values()
            for file in distribution.files or ()
            if file.parts[0] not in ("..", "__pycache__") and not file.parts[0].endswith(".dist-info")
        }
    )


def _with_requirements(names: Sequence[str]) -> Iterator[tuple[str, metadata.Distribution]]:
    from packaging.requirements import Requirement

    for name in names:
        yield name, (distribution := metadata.distribution(name))
        required = map(Requirement, distribution.requires or ())
        yield from _with_requirements(
            [one.name for one in required if not one.marker or one.marker.evaluate({"extra": ""})]
        )


class Container(Backend):
    """podman or docker, on the image that Containerfile describes. No folder of the machine is mounted."""

    def __init__(self, name: str, program: Sequence[str], image: str) -> None:
        self.name, self._program, self._image = name, program, image

    def command(self, limits: Limits, python_arguments: Sequence[str]) -> list[str]:
        # Files count as memory here. With some to spare, process 1 stops a command and says why before the kernel does.
        memory = limits.memory_bytes + 2 * limits.disk_bytes + _SPARE_MEMORY_BYTES
        disk = f"rw,exec,mode=777,size={limits.disk_bytes}"
        parts = [
            *(*self._program, "run", "--rm", "--interactive", "--pull", "never", "--log-driver", "none"),
            *("--network", "none", "--hostname", "office", "--read-only", "--user", "65534:65534"),
            *("--cap-drop", "all", "--security-opt", "no-new-privileges", "--pids-limit", limits.processes),
            *("--memory", memory, "--memory-swap", memory, "--shm-size", _SHARED_MEMORY_BYTES),
            *("--ulimit", "nofile=1024:1024", "--ulimit", "nproc=4096:4096"),
            *("--tmpfs", f"/office:{disk}", "--tmpfs", f"/tmp:{disk}"),
            *(("--read-only-tmpfs=false", "--http-proxy=false") if self.name == "podman" else ()),
            *(self._image, "python3", *python_arguments),
        ]
        return list(map(str, parts))

    def server_settings(self) -> dict[str, Any]:
        environment = _ENVIRONMENT | {"PATH": "/usr/local/bin:/usr/bin:/bin"}
        return {"uid": None, "limits_processes": False, "environment": environment}
