"""Running a job in the foreground, with a progress bar on standard error."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Count

from civi.errors import Refused
from civi.formatting import money
from civi.jobs.drain import Drain
from civi.jobs.progress import Progress, with_progress
from civi.models import Job, Task

REDRAW_EVERY = 0.5


def run_in_terminal(job: Job) -> Progress:
    from rich import progress as bars
    from rich.console import Console

    columns = [
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        bars.TextColumn("{task.fields[note]}", markup=False),
    ]
    with bars.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar, _signals() as stop:
        row = bar.add_task(job.label[:50], note="")
        drawn_at = 0.0

        def draw() -> Progress:
            nonlocal drawn_at
            drawn_at = time.monotonic()
            job.refresh_from_db()
            now = with_progress([job])[0]
            notes = [f"{now.failed:,} failed" if now.failed else "", money(job.spent) if job.spent else ""]
            bar.update(row, total=now.total, completed=now.done + now.failed, note=" ".join(notes))
            return now

        def draw_now_and_then() -> None:
            if time.monotonic() - drawn_at > REDRAW_EVERY:
                draw()

        Drain(job=job, stop=stop).run(draw_now_and_then)
        return draw()


def require_complete(progress: Progress, failure: str) -> None:
    """Refuse unless every task is done. `failure` continues "3 of 60 …", as in "answers are unscored"."""
    if progress.complete:
        return
    job = progress.job
    faults = job.tasks.exclude(state=Task.State.DONE).exclude(error="").values_list("error")
    commonest = faults.annotate(count=Count("pk")).order_by("-count").first()
    cause = job.message or (f"Most often: {commonest[0]}" if commonest else f"The job was {job.state}.")
    raise Refused(
        f"{progress.total - progress.done:,} of {progress.total:,} {failure}. {cause.rstrip('.')}. "
        "Finished work is kept: run the same command again to go on."
    )


@contextmanager
def _signals() -> Iterator[threading.Event]:
    """Ctrl-C asks the drain to stop, where an exception could land in the middle of a commit."""
    stop = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
