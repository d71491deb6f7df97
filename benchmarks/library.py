"""The library's default cases, built by the command: into a folder, and into a study."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks import harness


def main() -> None:
    def seconds(*options: str) -> float:
        command = [*harness.CIVI, "cases", "library", *options]
        return harness.milliseconds(lambda: subprocess.run(command, check=True, capture_output=True))[0] / 1000

    with tempfile.TemporaryDirectory() as folder:
        taken = seconds("--output", folder)
        count = len(list(Path(folder).iterdir()))
    harness.show(f"Build {count} library cases into a folder", taken, "s", at_most=30)
    harness.show(f"Build {count} library cases into a study", seconds("--study", "Library"), "s", at_most=30)


if __name__ == "__main__":
    main()
