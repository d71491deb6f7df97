"""The program that calls a check script's `check`, inside a sandbox. It may use only the standard library.

Its arguments are the script's path and the exit codes for a pass and a failure. The verdict is its exit code, which
neither a file nor anything printed can set. The report holds only the note, and the handed-in files that were opened.
"""

import ctypes
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

_PR_SET_DUMPABLE = 4
_OUTBOX = "/office/outbox/"


def _main(script: str, passed: int, failed: int) -> None:
    # A program that the script starts can then not trace this one.
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    submission = json.loads(Path("/office/submission.json").read_bytes())
    report = Path("/tmp/report.jsonl").open("w", buffering=1)  # noqa: SIM115
    opened = set()

    def note_opening(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            path = str(Path(arguments[0]).absolute())
            if path.startswith(_OUTBOX) and path not in opened:
                opened.add(path)
                print(json.dumps(["opened", path.removeprefix(_OUTBOX)]), file=report)

    sys.addaudithook(note_opening)
    sys.path.insert(0, str(Path(script).parent))
    try:
        check = runpy.run_path(script).get("check")
        if not callable(check):
            raise TypeError("The script must define check(submission, outbox).")
        verdict = check(submission, Path(_OUTBOX))
    except SystemExit as error:
        raise RuntimeError("The script exited. Its check(submission, outbox) must return the verdict.") from error
    verdict, note = verdict if isinstance(verdict, tuple) and len(verdict) == 2 else (verdict, "")
    if not isinstance(verdict, bool):
        raise TypeError(f"check() must return True or False, or one of them and a note, not {verdict!r:.80}.")
    print(json.dumps(["note", str(note)[:2000]]), file=report)
    os._exit(passed if verdict else failed)


if __name__ == "__main__":
    _main(sys.argv[1], *map(int, sys.argv[2:]))
