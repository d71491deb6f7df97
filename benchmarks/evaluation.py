"""1,000 questions with one search round each, at 200 ms a model call and 64 in flight, beside Inspect AI.

Both are timed as whole commands, start-up included. Give Inspect's Python as the argument, or it is left out.
"""

import os
import resource
import statistics
import subprocess
import sys
import time

from benchmarks import harness
from benchmarks.standin import services
from benchmarks.studies import add_questions
from evaluation.models import Trace
from tests import factories
from validation.releases.freezing import freeze_release

QUESTIONS, IN_FLIGHT, LATENCY, RUNS = 1000, 64, 0.2, 3
IDEAL = QUESTIONS * 2 * LATENCY / IN_FLIGHT


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds in all, and milliseconds of CPU a question."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, cwd=harness.DATA_DIR)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 0, done.stderr
    return seconds, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000 / QUESTIONS


def main() -> None:
    study = factories.make_study()
    add_questions(study, QUESTIONS, validated=True)
    freeze_release(study=study, name="v1", by=None)
    with services(LATENCY) as environment:
        evaluate = [*harness.CIVI, "evaluate", "--concurrency", str(IN_FLIGHT), "--model"]
        runs = [timed([*evaluate, f"vendor/model-{number}"], environment) for number in range(RUNS)]
        assert Trace.objects.filter(answer__correct=True, answer__searched=True).count() == QUESTIONS * RUNS
        seconds, cpu = map(statistics.median, zip(*runs, strict=True))
        harness.show(f"civi evaluate, median of {RUNS}", seconds, "s")
        harness.show("  CPU a question", cpu, "ms")
        harness.show(f"  against the ideal of {IDEAL:g} s", seconds / IDEAL, "×", at_most=1.6)
        if sys.argv[1:]:
            task = [sys.argv[1], "-P", str(harness.ROOT / "benchmarks" / "inspect_task.py")]
            theirs, cpu = timed([*task, str(QUESTIONS), str(IN_FLIGHT), str(harness.DATA_DIR)], environment)
            harness.show("Inspect AI", theirs, "s")
            harness.show("  CPU a question", cpu, "ms")
            harness.show("CIVI's speed against Inspect's", theirs / seconds, "×", at_least=4)


if __name__ == "__main__":
    main()
