"""50 participants answering at once, through `civi serve` on SQLite.

Each loads a question, ticks two options and goes on, which is four requests: the page and three saves. They pause for
a second or so before each tick and before going on, so they take about 3 s a question where a real person takes a
minute or more.
"""

import json
import random
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from benchmarks import harness

# isort: split
from django.db import transaction

from civi.participants import add_participants
from evaluation.baseline.answering import finish
from evaluation.baseline.arranging import create_baseline
from evaluation.baseline.models import Baseline, Response
from evaluation.models import Answer, Run
from tests import factories

PEOPLE, QUESTIONS, ANSWERED = 50, 150, 10
RELEASED, RUNS = 4098, 10


class Volunteer:
    def __init__(self, server: harness.Server, token: str, seed: int) -> None:
        self.connection, self.token, self.random = server.connect(), token, random.Random(seed)
        self.cookies = SimpleCookie()
        self.milliseconds: list[float] = []
        self.errors = 0
        self.base = ""

    def request(self, path: str, fields: dict | None = None, *, script: bool = False) -> tuple[bytes, str]:
        headers = {"Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items())}
        headers |= {"Accept": "application/json" if script else "text/html", "Accept-Encoding": "gzip"}
        if fields is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            headers["X-CSRFToken"] = self.cookies["csrftoken"].value
        started = time.perf_counter()
        body = None if fields is None else urlencode(fields, doseq=True).encode()
        self.connection.request("GET" if fields is None else "POST", path, body, headers)
        response = self.connection.getresponse()
        content = response.read()
        self.milliseconds.append((time.perf_counter() - started) * 1000)
        self.errors += response.status >= 400
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return content, response.headers.get("Location", "")

    def pause(self) -> None:
        time.sleep(self.random.uniform(0.5, 1.5))

    def start(self) -> None:
        self.pause()
        self.request("/take-part/")
        _, self.base = self.request("/take-part/", {"link": self.token})
        for step, fields in [("consent", {"agreed": "on", "version": 1}), ("practice", {})]:
            self.request(f"{self.base}{step}/")
            self.pause()
            self.request(f"{self.base}{step}/", fields)

    def answer(self, positions: range, *, pausing: bool) -> None:
        for position in positions:
            path, shown = f"{self.base}{position}/", time.time()
            self.request(path)
            for stamp, letters, go in [(1, ["C"], ""), (2, ["C", "H"], ""), (2, ["C", "H"], position + 1)]:
                if pausing:
                    self.pause()
                saved, _ = self.request(
                    path, {"letters": letters, "stamp": stamp, "shown": shown, "go": go}, script=True
                )
                self.errors += json.loads(saved)["stamp"] != stamp


def together(volunteers: list[Volunteer], work: Callable[[Volunteer], None]) -> list[float]:
    for volunteer in volunteers:
        volunteer.milliseconds = []
    with ThreadPoolExecutor(len(volunteers)) as pool:
        list(pool.map(work, volunteers))
    return [taken for volunteer in volunteers for taken in volunteer.milliseconds]


def main() -> None:
    study = factories.make_study()
    with transaction.atomic():
        release = factories.make_release(study, per_level=RELEASED // 3)
    baseline = create_baseline(release=release, name="Benchmark", size=QUESTIONS, by=None)
    tokens = add_participants(baseline=baseline, pseudonyms=[f"P{number}" for number in range(PEOPLE)], by=None)
    with harness.serving() as server:
        volunteers = [Volunteer(server, token, seed) for seed, token in enumerate(tokens.values())]

        def sit(volunteer: Volunteer) -> None:
            volunteer.start()
            volunteer.answer(range(1, ANSWERED + 1), pausing=True)

        taken = together(volunteers, sit)
        harness.show(
            f"{PEOPLE} participants at once, p95 of {len(taken):,} requests", harness.p95(taken), "ms", at_most=150
        )
        harness.show("  median", statistics.median(taken), "ms")

        started = time.perf_counter()
        taken = together(volunteers, lambda one: one.answer(range(ANSWERED + 1, 2 * ANSWERED + 1), pausing=False))
        harness.show("With no pause at all, requests served", len(taken) / (time.perf_counter() - started), "/s")
        harness.show("  p95", harness.p95(taken), "ms")
        harness.show("Errors", sum(volunteer.errors for volunteer in volunteers), "", at_most=0)
        harness.show(
            "Answers lost", 2 * PEOPLE * ANSWERED - Response.objects.filter(letters="CH").count(), "", at_most=0
        )

        complete(baseline)
        session, connection = harness.session_of(factories.make_member(study, "researcher")), server.connect()
        for route in ("participants", "results", "questions"):
            load = partial(harness.get, connection, baseline.url(route), session)
            median = statistics.median(harness.milliseconds(load, 5))
            harness.show(f"The {route} tab, {PEOPLE} people finished and {RUNS} full runs", median, "ms")


def complete(baseline: Baseline) -> None:
    """Everyone finishes, and the paper's number of models answers the whole release."""
    chance = random.Random(0)
    for person in baseline.participants.all():
        Response.objects.bulk_create(
            Response(participant=person, question_id=pk, letters="CH" if chance.random() < 0.9 else "A", seconds=60)
            for pk in person.order[2 * ANSWERED :]
        )
        finish(participant=person)
    questions = list(baseline.release.questions.values_list("pk", flat=True))
    for name in map(str, range(RUNS)):
        run = Run.objects.create(release=baseline.release, model=name, condition="agentic", fingerprint=name)
        Answer.objects.bulk_create(
            Answer(run=run, question_id=pk, searched=True, correct=chance.random() < 0.7) for pk in questions
        )


if __name__ == "__main__":
    main()
