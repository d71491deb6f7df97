"""100 office cases of 10 bash calls each with an instant model, beside Inspect AI and its unisolated `local` sandbox.

Both are timed as whole commands, start-up included. Give Inspect's Python as the argument, or it is left out.
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from multiprocessing.connection import Connection

from benchmarks import harness
from casework.models import Grade, Step
from civi.models import Blob
from tests import factories
from tests.casework.factories import FILES, REFERENCE, make_packet, release_cases
from tests.casework.running.scripted import calls, finalize
from tests.standins.services import OpenRouter, Request, reply

CASES, CALLS, AT_ONCE, RUNS = 100, 10, 8, 3


def _model(request: Request) -> dict:
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request.body["tools"]}
    if (done := len(request.tool_replies)) < CALLS:
        assert not done or "Credit of" in json.dumps(request.tool_replies[-1])
        return calls("bash", **{tools["bash"]["required"][0]: f"echo {done} >> notes.txt; cat records/credit.txt"})
    return finalize(**REFERENCE) if "finalize_case" in tools else reply("1250")


def _serve(pipe: Connection) -> None:
    with OpenRouter(_model, record=False) as model:
        pipe.send(model.url)
        pipe.recv()


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, list[float]]:
    """Seconds, and the process's own memory four times a second."""
    started, memory = time.perf_counter(), []
    with (harness.DATA_DIR / "log").open("w+") as log:
        process = subprocess.Popen(command, env=os.environ | environment, stdout=log, stderr=log, cwd=harness.DATA_DIR)
        while True:
            try:
                process.wait(0.25)
                break
            except subprocess.TimeoutExpired:
                memory.append(harness.memory_mb(process.pid))
        log.seek(0)
        assert process.returncode == 0, log.read()
    return time.perf_counter() - started, memory


def main() -> None:
    release_cases(factories.make_study(), [make_packet(f"case-{number}") for number in range(CASES)])
    blobs = Blob.objects.count()
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=_serve, args=(theirs,), daemon=True).start()
    environment = {"CIVI_LLM_BASE_URL": ours.recv(), "CIVI_LLM_API_KEY": "stand-in"}
    run = [*harness.CIVI, "cases", "run", "--concurrency", str(AT_ONCE), "--model"]
    runs = [timed([*run, f"vendor/model-{number}"], environment) for number in range(RUNS)]
    assert Grade.objects.filter(status="passed").count() == CASES * RUNS
    assert Step.objects.count() == CASES * RUNS * (2 * CALLS + 4)
    seconds, memory = statistics.median(seconds for seconds, _ in runs), runs[-1][1]
    harness.show(f"civi cases run, median of {RUNS}", seconds, "s")
    harness.show("  memory outside the sandboxes, a third of the way", memory[len(memory) // 3], "MB")
    harness.show("  at most", max(memory), "MB", at_most=400)
    harness.show("  files newly stored by all the attempts", Blob.objects.count() - blobs, "", at_most=CALLS)
    if sys.argv[1:]:
        task = [sys.argv[1], "-P", str(harness.ROOT / "benchmarks" / "inspect_cases.py"), str(CASES), str(AT_ONCE)]
        files = json.dumps({path: content.decode() for path, content in FILES.items()})
        # Inspect starts a login shell for each call, which must not pay for the user's own profile.
        environment["HOME"] = str(harness.DATA_DIR)
        inspect_seconds, _ = timed([*task, str(harness.DATA_DIR), files], environment)
        harness.show("Inspect AI", inspect_seconds, "s")
        harness.show("CIVI's speed against Inspect's", inspect_seconds / seconds, "×", at_least=2)


if __name__ == "__main__":
    main()
