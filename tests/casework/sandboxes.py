"""Fixtures for the real sandbox programs. podman gets an image of this machine's own files, in a store of its own."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

from casework.sandbox import find_backend
from casework.sandbox._backends import _library_paths

PROGRAMS = "bash sh cat chmod cp env head id kill ln ls mkdir mkfifo rm seq setsid sleep touch truncate wc yes"

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
needs_podman = pytest.mark.skipif(not shutil.which("podman"), reason="podman is not installed")


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return find_backend("bubblewrap")


@pytest.fixture(scope="session")
def podman(tmp_path_factory):
    """While it lasts, the environment makes podman use that store, in this process and in its children."""
    if not shutil.which("podman"):
        pytest.skip("podman is not installed")
    folder = tmp_path_factory.mktemp("podman")
    (folder / "storage.conf").write_text(
        f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/images"\nrunroot = "/tmp/civi-podman-{os.getpid()}"\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_STORAGE_CONF", str(folder / "storage.conf"))
        _write_image(folder / "image.tar")
        subprocess.run(["podman", "import", "--quiet", folder / "image.tar", "civi-office"], check=True)
        (folder / "image.tar").unlink()
        yield find_backend("podman")
        subprocess.run(["podman", "rmi", "--force", "civi-office"], check=True, capture_output=True)
    shutil.rmtree(f"/tmp/civi-podman-{os.getpid()}", ignore_errors=True)


def _write_image(path):
    python, stdlib = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    programs = {f"usr/bin/{name}": shutil.which(name, path="/usr/bin:/bin") for name in PROGRAMS.split()}
    programs = {name: source for name, source in programs.items() if source} | {str(python): python}
    extensions = [found for folder in (stdlib / "lib-dynload", *_library_paths()) for found in folder.rglob("*.so")]
    linked = subprocess.run(["ldd", *programs.values(), *extensions], capture_output=True, text=True)
    libraries = {found: found for found in re.findall(r"(/\S+) \(0x", linked.stdout) if "site-packages" not in found}
    unneeded = re.compile(r"/(?:test|site-packages|idlelib|ensurepip|config-[^/]*|.*\.opt-\d\.pyc)$")
    with tarfile.open(path, "w", dereference=True) as image:
        for name, source in (programs | libraries).items():
            image.add(source, name)
        image.add(stdlib, filter=lambda member: None if unneeded.search(member.name) else member)
        for library in _library_paths():
            image.add(library, stdlib / library.name)
        for name, target in {"bin": "usr/bin", "usr/local/bin/python3": str(python)}.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            image.addfile(link)


def processes_with(text):
    """This machine's processes whose command line holds the text."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(path.parent.name)] * (text.encode() in path.read_bytes())
        except OSError:
            continue
    return found
