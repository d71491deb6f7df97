"""Script checks, each in a sandbox of its own."""

import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from casework.checks._documents import Unreadable, content_of, read_document
from casework.checks._runtime import CheckerBroke, Runtime
from casework.sandbox import Entry, Limits, Output, Sandbox, SandboxError, SandboxLost
from civi.errors import Refused

_PASSED, _FAILED = 80, 81
# Room for the fullest outbox beside the largest key.
_LIMITS = Limits(disk_bytes=3 * Limits.disk_bytes, files=4 * Limits.files)
_DOCUMENTS, _TEXTS = {".docx", ".xlsx", ".pptx", ".pdf"}, {".txt", ".md", ".csv", ".json"}


def run_script(
    path: str, answer: Any, files: Mapping[str, bytes], private: Mapping[str, bytes], runtime: Runtime
) -> tuple[bool, str]:
    """Its verdict and note. Raises CheckerBroke if it gives none, unless a handed-in file is to blame."""
    try:
        output, report = _run(path, answer, files, private, runtime)
    except (Refused, SandboxError, SandboxLost) as error:
        raise CheckerBroke(f"Its sandbox failed: {error}") from error
    if output.code in (_PASSED, _FAILED) and not output.limit:
        return output.code == _PASSED, "".join(text for kind, text in report if kind == "note")
    for opened in [text for kind, text in report if kind == "opened"][-3:]:
        try:
            _require_readable(files, opened, runtime)
        except Unreadable as error:
            return False, f"outbox/{opened} {error}."
    if output.limit == "time":
        raise runtime.out_of_time()
    if output.limit:
        raise CheckerBroke(f"private/{path} went past the sandbox’s limit on {output.limit}.")
    last_lines = output.content[-2000:].decode(errors="replace").strip().splitlines()[-1:]
    raise CheckerBroke(f"private/{path} crashed: {''.join(last_lines) or f'exit status {output.code}'}")


def _run(
    path: str, answer: Any, files: Mapping[str, bytes], private: Mapping[str, bytes], runtime: Runtime
) -> tuple[Output, list[tuple[str, str]]]:
    runtime.seconds_left()
    with Sandbox(runtime.backend(), _LIMITS) as sandbox, runtime.on_stop(sandbox.hang_up):
        sandbox.write("run.py", [Path(__file__).with_name("_script_process.py").read_bytes()])
        sandbox.write("submission.json", [json.dumps(answer).encode()])
        sandbox.write("outbox", [], Entry("folder"))
        for name in private:
            sandbox.write(f"private/{name}", [private[name]])
        with runtime.uncounted():
            for name in files:
                with suppress(Unreadable, SandboxError):  # The script then finds no such file.
                    sandbox.write(f"outbox/{name}", [content_of(files, name)])
        command = shlex.join(["python3", "-P", "-s", "run.py", f"/office/private/{path}", str(_PASSED), str(_FAILED)])
        output = sandbox.run(f"exec {command}", seconds=runtime.seconds_left())
        report = []
        with suppress(SandboxError, ValueError, TypeError):
            for line in sandbox.read("/tmp/report.jsonl", most=2 * 1024**2)[0].splitlines():
                kind, text = json.loads(line)
                report.append((kind, str(text)))
        return output, report


def _require_readable(files: Mapping[str, bytes], path: str, runtime: Runtime) -> None:
    content, suffix = content_of(files, path), PurePosixPath(path).suffix.lower()
    if suffix in _DOCUMENTS:
        read_document(files, path, runtime)
    elif suffix in _TEXTS:
        try:
            text = content.decode()
            if suffix == ".json":
                json.JSONDecoder(object_hook=lambda _: None).decode(text)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"is not {'JSON' if suffix == '.json' else 'text'} in UTF-8") from error
