"""The made-up city's tasks, made once."""

import json
from functools import cache

from casework.analysis.cities.bundle import MANIFEST, Bundle
from casework.analysis.cities.made_up import made_up_bundle
from casework.analysis.tasks.making import make_tasks


@cache
def made_up_tasks():
    return make_tasks([made_up_bundle()], count=400, seed=1)


def changed(**manifest):
    bundle = made_up_bundle()
    return Bundle({**bundle.files, MANIFEST: json.dumps(bundle.manifest | manifest).encode()})
