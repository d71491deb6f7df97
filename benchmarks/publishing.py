"""A Hub folder and a static site of 4,097 made-up questions with 30 runs. Give `quick` for 3 runs."""

from benchmarks.harness import CIVI, milliseconds, show  # isort: skip

import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.dashboards import MODELS, QUESTIONS, make_results


def main() -> None:
    make_results(QUESTIONS, 1 if "quick" in sys.argv else MODELS)
    with tempfile.TemporaryDirectory() as folder:
        for label, arguments in {
            "Hold a fifth back": ["hold-back", "questions", "--percent", "20"],
            "Write the Hub folder": ["hub", "questions", "--output", f"{folder}/hub"],
            "Write the site": ["site", "--output", f"{folder}/site"],
        }.items():
            run = partial(subprocess.run, [*CIVI, "publish", *arguments], check=True, capture_output=True)
            show(label, milliseconds(run)[0] / 1000, "s")


if __name__ == "__main__":
    main()
