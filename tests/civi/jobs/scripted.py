"""A handler whose work each test scripts."""

from collections import Counter
from functools import partial

import pytest

from civi.jobs import control
from civi.jobs.drain import Drain
from civi.jobs.handlers import HANDLERS, Handler
from civi.jobs.progress import with_progress


@pytest.fixture
def scripted(monkeypatch):
    class Scripted(Handler):
        kind = "scripted"
        saved = []
        given_up = []
        calls = Counter()
        work = staticmethod(lambda item, attempt: item)

        def prepare(self, tasks):
            return [partial(self._run, task.item) for task in tasks]

        def _run(self, item, attempt):
            attempt.before_call()
            self.calls[item] += 1
            return type(self).work(item, attempt)

        def save(self, finished):
            if any(result == "unstorable" for _, result in finished):
                raise ValueError("secret detail")
            self.saved.extend(result for _, result in finished)

        def give_up(self, task, fault):
            self.given_up.append(task.item)

    monkeypatch.setitem(HANDLERS, "scripted", Scripted)
    return Scripted


def start(study, count, **options):
    work = [(0, item) for item in range(count)]
    return control.start_job(study=study, kind="scripted", label="Test", work=work, by=None, **options)


def finish(job, /, **options):
    Drain(**options).run()
    job.refresh_from_db()
    return with_progress([job])[0]
