"""400 analysis tasks, made by the command from bundles with about as many daily rows as the source's."""

import json
import subprocess
import tempfile

from benchmarks import harness
from casework.analysis.cities.bundle import MANIFEST, Bundle
from casework.analysis.cities.made_up import made_up_bundle
from casework.analysis.cities.stored import store_bundle
from tests.factories import make_study

_DAILY_ROWS = 200_000


def main() -> None:
    study, bundle = make_study(), made_up_bundle()
    rows = len(bundle.rows("requests_daily.csv"))
    cities = max(4, -(-_DAILY_ROWS // rows))
    for number in range(cities):
        manifest = json.dumps(bundle.manifest | {"city": f"City {number + 1}"}).encode()
        store_bundle(study=study, bundle=Bundle({**bundle.files, MANIFEST: manifest}), by=None)
    with tempfile.TemporaryDirectory() as folder:
        command = [*harness.CIVI, "city", "tasks", "--output", folder]
        seconds = harness.milliseconds(lambda: subprocess.run(command, check=True, capture_output=True))[0] / 1000
    made = f"Make and store {study.cases.count()} tasks from {cities} bundles, {cities * rows:,} daily rows"
    harness.show(made, seconds, "s", at_most=20)


if __name__ == "__main__":
    main()
