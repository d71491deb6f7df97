"""What a sandbox shows from the inside, its limits, and what it leaves behind. Both programs run for real."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from casework.sandbox import Sandbox, SandboxLost, find_backend
from civi.errors import Refused
from tests.casework.sandboxes import processes_with
from tests.programs import ROOT, wait_until


@pytest.fixture(params=["bubblewrap", pytest.param("podman", marks=pytest.mark.integration)])
def backend(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def marker():
    """A `sleep` that can be told from every other process of the machine."""
    return f"600.{secrets.randbelow(10**9):09}"


def python(code):
    return f"python3 - <<'END'\n{code}\nEND"


def test_it_has_no_network_no_privilege_and_none_of_our_environment(open_office, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "secret-key")
    office = open_office()
    assert [line.split(":")[0].strip() for line in office.bash("cat /proc/net/dev").splitlines()[2:]] == ["lo"]
    assert "secret-key" not in office.bash("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline")
    assert {"CapEff:\t0000000000000000", "NoNewPrivs:\t1"} <= set(office.bash("cat /proc/self/status").splitlines())
    assert office.bash("id -u") != "0"
    assert (
        office.bash("touch /x /usr/bin/x /dev/x /opt/x 2>/dev/null; ls /x /usr/bin/x /dev/x /opt/x 2>/dev/null | wc -l")
        == "0"
    )


def test_it_sees_neither_our_package_nor_our_data_nor_another_attempt(open_office, settings):
    other = open_office({"other.txt": b"theirs"})
    other.bash("echo theirs > /tmp/other.txt; echo theirs > /dev/shm/other.txt; sleep 60 >/dev/null 2>&1 &")
    office = open_office({"mine.txt": b"mine"})
    ours = [ROOT, settings.DATA_DIR, Path(sys.modules["django"].__file__), Path("/etc/shadow"), Path("/home")]
    assert office.bash(python(f"import os; print([p for p in {list(map(str, ours))} if os.path.exists(p)])")) == "[]"
    packages = "import importlib.util as u; print([n for n in ('civi', 'casework', 'django') if u.find_spec(n)])"
    assert office.bash(python(packages)) == "[]"
    assert office.bash("ls -A /office /tmp /dev/shm").split() == [
        "/dev/shm:",
        "/office:",
        "mine.txt",
        "outbox",
        "/tmp:",
    ]
    assert "sleep" not in office.bash("cat /proc/[0-9]*/comm")


def test_a_folder_below_the_systems_own_can_be_hidden(bubblewrap):
    with Sandbox(bubblewrap) as sandbox:
        assert sandbox.run("ls /usr/share/doc", seconds=10).content
    with Sandbox(find_backend("bubblewrap", hidden=[Path("/usr/share/doc")])) as sandbox:
        assert sandbox.run("ls /usr/share/doc", seconds=10).content == b""


def test_its_python_writes_and_reads_pdf_word_and_excel(office):
    code = """
import docx, openpyxl, pdfplumber
from reportlab.pdfgen.canvas import Canvas
page = Canvas("a.pdf"); page.drawString(50, 50, "pdf"); page.save()
letter = docx.Document(); letter.add_paragraph("word"); letter.save("a.docx")
book = openpyxl.Workbook(); book.active["A1"] = "excel"; book.save("a.xlsx")
print(pdfplumber.open("a.pdf").pages[0].extract_text(), docx.Document("a.docx").paragraphs[0].text)
print(openpyxl.load_workbook("a.xlsx").active["A1"].value)"""
    assert office.bash(python(code)).split() == ["pdf", "word", "excel"]


def test_a_link_leads_no_tool_outside_and_is_never_handed_in(office, tmp_path):
    (outside := tmp_path / "key.json").write_text("the key")
    office.bash(f"ln -s /etc/hostname outbox/key; ln -s {outside} key; ln -s /proc/1 server")
    office.bash("ln -s ../records outbox/all; mkfifo outbox/pipe")
    for path in ("outbox/key", "server/status", "../etc/passwd", "/usr/bin/bash"):
        replies = [office.call("read", path=path), office.call("write", path=path, content="x")]
        replies.append(office.call("edit", path=path, oldText="key", newText="x"))
        assert set(replies) == {"Error: It is outside /office and /tmp."}
    assert office.call("read", path="outbox/pipe") == "Error: It is not a regular file."
    assert office.call("read", path="key").startswith("Error")
    office.call("write", path="key", content="overwritten")
    office.call("write", path="outbox/letter.txt", content="Dear")
    assert list(office.workspace.freeze()) == ["letter.txt"]
    assert outside.read_text() == "the key"


HOG = "python3 -c 'import time; kept = b\"x\" * 90_000_000; time.sleep(50)'"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("python3 -c 'b\"x\" * 500_000_000'", "MemoryError"),
        (f"{HOG} & {HOG} & {HOG} & wait", "used more than 200 MB of memory"),
        ("for n in $(seq 100); do sleep 50 & done; wait", "too many processes"),
        ("yes", "more than 1 MB of output"),
        ("for n in 1 2 3; do head -c 4000000 /dev/zero > big$n; done", "No space left on device"),
        ("for n in 1 2 3; do truncate -s 4000000 big$n; done", "may take at most 8 MB"),
        ("touch $(seq 300)", "at most 200 files"),
    ],
)
def test_a_limit_is_a_tool_error_and_the_work_goes_on(office, command, said):
    office.bash("echo kept > mine.txt")
    assert said in office.bash(command)
    assert office.bash("cat mine.txt records/note.txt") == "kept\nPay $45."


def test_the_agent_cannot_end_the_office_for_good(office):
    office.bash("echo kept > mine.txt; kill -9 1; kill -STOP 1; kill -9 -1")
    starve = "import resource; resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0))"
    assert "the files are as before this call" in office.bash(f"echo lost > other.txt; {python(starve)}")
    assert office.bash("cat *.txt") == "kept"


def test_a_time_out_ends_the_commands_children_and_spares_earlier_ones(office, marker):
    office.bash(f"sleep {marker}1 >/dev/null 2>&1 &")
    said = office.bash(f"(setsid sleep {marker}2 & echo child $!); sleep {marker}3", timeout=0.5)
    assert said.startswith("child ")
    assert said.endswith("Error: the command ran for more than 0.5 seconds, and was stopped.")
    assert [len(processes_with(f"{marker}{number}")) for number in (1, 2, 3)] == [1, 0, 0]


def test_a_background_child_does_not_hold_the_call_and_is_stopped_before_the_freeze(office, marker):
    assert office.bash(f"(while echo x >> outbox/log; do sleep 0.01; done) & sleep {marker} & echo on") == "on"
    assert processes_with(marker)
    assert office.workspace.freeze()["log"].size > 0
    assert not processes_with(marker)


def test_stopping_from_another_thread_ends_a_running_command(office, marker):
    stopper = threading.Thread(target=lambda: wait_until(lambda: processes_with(marker)) and office.workspace.stop())
    stopper.start()
    with pytest.raises(SandboxLost):
        office.bash(f"sleep {marker}")
    stopper.join()
    assert not processes_with(marker)


def test_a_sandbox_whose_answer_is_overdue_is_ended(backend, marker, monkeypatch):
    with Sandbox(backend) as sandbox:
        monkeypatch.setattr("casework.sandbox._client._GRACE_SECONDS", -600)
        with pytest.raises(SandboxLost):
            sandbox.run(f"sleep {marker}", seconds=600)
    assert not processes_with(marker)


def test_starting_and_ending_a_sandbox_spares_every_other(office, backend, marker):
    office.bash(f"sleep {marker} >/dev/null 2>&1 &")
    with Sandbox(backend) as other:
        other.run("true", seconds=10)
    assert processes_with(marker)


def test_killing_the_worker_leaves_no_process_and_no_folder(backend, marker, tmp_path):
    code = f"""
import os
from casework.sandbox import Sandbox, find_backend
sandbox = Sandbox(find_backend({backend.name!r}))
sandbox.write("records/big", [b"x" * 2_000_000])
sandbox.run("setsid sleep $0 & sleep $0".replace("$0", os.environ["MARKER"]), seconds=600)"""
    environment = os.environ | {"MARKER": marker, "TMPDIR": str(tmp_path)}
    worker = subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, env=environment)
    wait_until(lambda: len(processes_with(marker)) >= 2)
    worker.send_signal(signal.SIGKILL)
    worker.wait()
    wait_until(lambda: not processes_with(marker), seconds=20)
    assert not list(tmp_path.iterdir())
    if backend.name == "podman":
        wait_until(lambda: not subprocess.check_output(["podman", "ps", "--all", "--quiet"]), seconds=20)


def test_bubblewrap_works_for_an_ordinary_user(bubblewrap):
    """With the system's Python, since root's own may lie in its home."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "casework/sandbox", Path(folder, "casework/sandbox"))
        Path(folder, "casework/sandbox/__init__.py").write_text("")
        Path(folder).chmod(0o755)
        code = """
from casework.sandbox import _backends, _client
_backends._library_paths = list
with _client.Sandbox(_backends.Bubblewrap("bwrap", []), _backends.Limits(processes=16)) as sandbox:
    print(sandbox.run("echo a > b; cat b; ls /proc/1/fd; unshare -U true", seconds=20).content.decode())
    print(sandbox.run("for n in $(seq 50); do sleep 20 & done; wait", seconds=20).limit)"""
        nobody = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
        said = subprocess.check_output(["/usr/bin/python3", "-c", code], cwd=folder, text=True, **nobody)
    assert [line.split(":")[0] for line in said.split("\n") if line] == ["a", "ls", "unshare", "processes"]


def test_without_a_sandbox_the_refusal_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match=r"(?s)apt install bubblewrap.*podman: It is not installed"):
        find_backend()
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: loopback: Failed RTM_NEWADDR' >&2\nexit 1\n")
    (tmp_path / "docker").write_text("#!/bin/sh\necho 'No such image' >&2\nexit 1\n")
    for program in tmp_path.iterdir():
        program.chmod(0o755)
    with pytest.raises(Refused, match=r"(?s)AppArmor.*No such image.*docker build -t civi-office"):
        find_backend()
    with pytest.raises(Refused, match="CIVI_SANDBOX must be"):
        find_backend("none")
