"""Tool calls on a bundle as large as any real one: 77 units, four families and two years, with a row for every day.

The calls are the careful analyst's, on tasks of every capability. Give the number of tasks as the argument.
"""

import statistics
import sys
import time

from benchmarks import harness
from casework.analysis.tasks.making import make_tasks
from casework.analysis.tools.toolbox import Toolbox
from casework.running.episode import FINALIZE
from civi.grouping import grouped
from tests.casework.analysis.drawn_bundles import drawn_bundle
from tests.casework.analysis.working import steps_for


def main() -> None:
    bundle = drawn_bundle(units=77, days=731, share_of_days=1)
    harness.show("Rows of the daily table", bundle.files["requests_daily.csv"].count(b"\n") - 1, "")
    tasks = make_tasks([bundle], count=int(sys.argv[1]) if sys.argv[1:] else 100)
    started = time.perf_counter()
    Toolbox(bundle.digest, lambda: bundle)
    harness.show("Open the bundle, once for all attempts", (time.perf_counter() - started) * 1000, "ms")
    steps = [step for task in tasks for step in steps_for(task, "builtin/careful-analyst", "tsm")]
    calls = [step for step in steps if step["type"] == "tool" and step["call"]["name"] != FINALIZE]
    assert not any(step["messages"][-1]["content"].startswith("Error") for step in calls)
    for name, own in sorted(grouped(calls, lambda step: step["call"]["name"]).items()):
        harness.show(f"  {name}, median of {len(own)}", 1000 * statistics.median(one["seconds"] for one in own), "ms")
    # Listing files and reading the units would flatter the median.
    times = [1000 * one["seconds"] for one in calls if one["call"]["name"] not in ("list_files", "read_file")]
    harness.show(f"A call that computes, median of {len(times)}", statistics.median(times), "ms", at_most=30)
    harness.show("  95th percentile", harness.p95(times), "ms")


if __name__ == "__main__":
    main()
