"""The real `civi` program in processes of its own, with the servers that a team would run beside it."""

import json
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

ROOT = Path(__file__).resolve().parent.parent
POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL", "")

needs_postgres = pytest.mark.skipif(not POSTGRES_URL, reason="TEST_POSTGRES_URL names no PostgreSQL server")
needs_redis = pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Installation:
    def __init__(self, folder, program=(sys.executable, ROOT / "manage.py"), **environment):
        self.folder, self.program, self.processes = folder, program, []
        folder.mkdir(exist_ok=True)
        self.environment = os.environ | {"CIVI_DATA_DIR": str(folder), "DATABASE_URL": ""} | environment
        del self.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def attempt(self, *arguments):
        command = [*self.program, *arguments]
        return subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, code):
        return self.run("shell", "--no-imports", "-c", code)

    def report(self):
        return json.loads(self.run("report", "--format", "json"))

    def start(self, *arguments, program=None):
        """The process has its output so far in `.log`."""
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            command = [*(program or self.program), *arguments]
            process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=output, stderr=output)
        process.log = log.read_text
        self.processes.append(process)
        return process

    def serve(self):
        port = free_port()
        process = self.start("serve", "--port", str(port))
        process.url = f"http://127.0.0.1:{port}"
        wait_until(lambda: "is running" in process.log() or process.poll() is not None)
        assert process.poll() is None, process.log()
        return process

    def start_redis(self, port):
        process = self.start("--port", str(port), "--bind", "127.0.0.1", "--save", "", program=["redis-server"])
        wait_until(lambda: listening(port))
        return process

    def query(self, sql):
        url = self.environment["DATABASE_URL"]
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.folder / "civi.sqlite3")) as database:
            return database.execute(sql).fetchall()


@pytest.fixture
def new_postgres_database():
    names = []

    def create():
        names.append(f"civi_test_{secrets.token_hex(4)}")
        server.execute(f"CREATE DATABASE {names[-1]}")
        return f"{POSTGRES_URL.rpartition('/')[0]}/{names[-1]}"

    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        yield create
        for name in names:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
