"""What benchmarks share. Importing this sets Django up on a new, empty data folder, so import it first.

`tests.factories` builds small things; build large ones with `bulk_create`. `BENCHMARK_DATABASE_URL` picks an empty
PostgreSQL database instead of SQLite.
"""

import atexit
import http.client
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import django

ROOT = Path(__file__).resolve().parent.parent
DATA_DIR = Path(tempfile.mkdtemp(prefix="civi-benchmark-"))
CIVI = [sys.executable, str(ROOT / "manage.py")]

atexit.register(shutil.rmtree, DATA_DIR, ignore_errors=True)
os.environ.update(
    dict.fromkeys(
        ["CELERY_BROKER_URL", "CIVI_PUBLIC_URL", "CIVI_LLM_API_KEY", "OPENROUTER_API_KEY", "EXA_API_KEY"], ""
    ),
    DATABASE_URL=os.environ.get("BENCHMARK_DATABASE_URL", ""),
    CIVI_DATA_DIR=str(DATA_DIR),
    DJANGO_SETTINGS_MODULE="civi.settings",
    DJANGO_ALLOW_ASYNC_UNSAFE="1",
)
django.setup()

from django.test import Client  # noqa: E402

from civi.commands import upgrade_database  # noqa: E402
from civi.models import Member  # noqa: E402

upgrade_database()


@dataclass
class Server:
    port: int
    pid: int
    seconds_to_first_page: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)


@contextmanager
def serving(**environment: str) -> Iterator[Server]:
    """The real `civi serve`, in a process of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = time.perf_counter()
    command = [*CIVI, "serve", "--port", str(port)]
    process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    server = Server(port, process.pid, 0)
    try:
        while not server.seconds_to_first_page:
            try:
                get(server.connect(), "/sign-in/")
                server.seconds_to_first_page = time.perf_counter() - started
            except ConnectionError:
                if process.poll() is not None or time.perf_counter() - started > 60:
                    raise
                time.sleep(0.01)
        yield server
    finally:
        process.terminate()
        process.wait()


def session_of(member: Member) -> str:
    """The value of a signed-in `sessionid` cookie."""
    assert member.person is not None
    client = Client()
    client.force_login(member.person, "django.contrib.auth.backends.ModelBackend")
    return client.cookies["sessionid"].value


def get(connection: http.client.HTTPConnection, path: str, session: str = "") -> bytes:
    connection.request("GET", path, headers={"Cookie": f"sessionid={session}"} if session else {})
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, f"{path} answered {response.status}"
    return body


def milliseconds(action: Callable[[], object], times: int = 1) -> list[float]:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        taken.append((time.perf_counter() - started) * 1000)
    return taken


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def memory_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def show(name: str, value: float, unit: str, *, at_most: float | None = None, at_least: float | None = None) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"target ≤ {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    elif at_least is not None:
        verdict = f"target ≥ {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{name:<62}{value:>10,.{2 if value < 20 else 0}f} {unit:<4} {verdict}", flush=True)
