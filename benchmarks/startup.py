"""Restart to first page, and idle memory, with the demo study loaded."""

import statistics
import subprocess
import time

from benchmarks import harness

RESTARTS = 5


def main() -> None:
    subprocess.run([*harness.CIVI, "demo"], check=True, capture_output=True)
    seconds = []
    for _ in range(RESTARTS):
        with harness.serving() as server:
            seconds.append(server.seconds_to_first_page)
    harness.show(f"Restart to first page, median of {RESTARTS}", statistics.median(seconds), "s", at_most=2)
    with harness.serving() as server:
        time.sleep(10)
        harness.show("Memory after 10 s idle, worker included", harness.memory_mb(server.pid), "MB", at_most=120)


if __name__ == "__main__":
    main()
