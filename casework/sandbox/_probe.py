"""Finding a sandbox program that works on this machine."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from casework.sandbox._backends import Backend, Bubblewrap, Container
from casework.sandbox._client import Sandbox, SandboxError, SandboxLost
from civi.errors import Refused
from civi.text import normalise_space

_NAMES = ("bubblewrap", "podman", "docker")
_CHECK = (
    "python3 -c 'import importlib.util as u, sys; "
    'sys.exit(", ".join(n for n in ("openpyxl", "docx", "pdfplumber", "reportlab") if not u.find_spec(n)) or None)\''
)
_REMEDIES = {
    "RTM_NEWADDR|uid map": "AppArmor restricts user namespaces: add a profile that grants `userns` to /usr/bin/bwrap.",
    "namespace|make / slave|mount proc": (
        "This system allows no new namespaces, as in Docker, a chroot or WSL1. Work on the host, or use podman."
    ),
    "Unknown option": "Install bubblewrap 0.8 or later.",
}


def find_backend(name: str = "", *, image: str = "civi-office", hidden: Sequence[Path] = ()) -> Backend:
    """The named program, or the first that runs a command with the real flags. There is no way to run without one.

    `hidden` are folders that must stay out of sight even if they lie below the system's own.
    """
    if name and name not in _NAMES:
        raise Refused(f"CIVI_SANDBOX must be bubblewrap, podman or docker, not “{name}”.")
    problems = {}
    for candidate in [name] if name else _NAMES:
        problems[candidate] = "It is not installed."
        for backend in _installed(candidate, image, hidden):
            if not (problem := _problem_with(backend)):
                return backend
            problems[candidate] = f"{problem} {_remedy(candidate, problem, image)}"
    raise Refused(
        "Office cases need a sandbox, and none works here. On Linux, install bubblewrap (`apt install bubblewrap`); "
        "elsewhere, podman or docker." + "".join(f"\n{name}: {problem.strip()}" for name, problem in problems.items())
    )


def _installed(name: str, image: str, hidden: Sequence[Path]) -> Iterator[Backend]:
    if name == "bubblewrap":
        if sys.platform == "linux" and (program := shutil.which("bwrap")):
            yield Bubblewrap(program, hidden)
    elif program := shutil.which(name):
        yield Container(name, [program], image)
        # podman's default runtime fails where cgroups are hybrid.
        if name == "podman" and shutil.which("runc"):
            yield Container(name, [program, "--runtime", "runc"], image)


def _problem_with(backend: Backend) -> str:
    try:
        with Sandbox(backend) as sandbox:
            output = sandbox.run(_CHECK, seconds=30)
    except (SandboxError, SandboxLost) as error:
        return f"It said: “{normalise_space(str(error))[:300]}”"
    said = normalise_space(output.content.decode(errors="replace"))[:300]
    return "" if output.code == 0 else f"Its Python lacks a library or does not start: {said}."


def _remedy(name: str, problem: str, image: str) -> str:
    if name != "bubblewrap":
        definition = Path(__file__).with_name("Containerfile")
        return f"It must be running, and have the image: `{name} build -t {image} -f {definition} {definition.parent}`."
    return next((text for signs, text in _REMEDIES.items() if any(map(problem.__contains__, signs.split("|")))), "")
