import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connections
from django.db.models import Sum
from django.utils import timezone

from civi.clients import configured
from civi.clients.search import Hit, Results
from civi.errors import TransientFault
from civi.jobs import drain
from civi.models import Job
from evaluation.agent.settings import Settings
from evaluation.models import Answer, SharedSearch
from evaluation.running.identity import find_or_create_run
from evaluation.running.planning import Plan, start_evaluation
from evaluation.running.searching import SharedBetweenModels, rag_key
from evaluation.subsets import draw_subset
from tests.evaluation.running.scenes import MODEL
from tests.evaluation.running.steps import evaluate
from tests.standins import services as fake
from tests.standins.services import reply, script


def test_the_rag_search_is_made_once_for_all_models_now_and_later(release, llm, exa):
    numbers = itertools.count()
    exa.respond = lambda request: fake.results(f"https://agency.example/{next(numbers)}")
    job, _ = evaluate(release, [MODEL, "vendor/b"], ["rag"], concurrency=12)
    evaluate(release, ["vendor/c"], ["rag"])
    assert sorted(request.body["query"] for request in exa.requests) == sorted(q.stem for q in release.questions.all())
    assert len({request.prompt for request in llm.requests if request.body}) == 6
    assert job.spent == pytest.approx(12 * 0.001 + 6 * 0.007)


class SlowSearch:
    def __init__(self):
        self.begun, self.may_end, self.calls = threading.Event(), threading.Event(), 0

    def search(self, query, *, count, characters):
        self.calls += 1
        self.begun.set()
        assert self.may_end.wait(10)
        return Results([Hit("https://agency.example/", "A page", "Text")], 0.007)


def test_two_workers_pay_once_for_a_rag_search(transactional_db, release, monkeypatch):
    run = find_or_create_run(release=release, model=MODEL, condition="rag", search="exa", settings=Settings())
    search = SlowSearch()
    monkeypatch.setattr("evaluation.running.searching.time.sleep", lambda seconds: search.may_end.set())

    def work():
        try:
            return SharedBetweenModels(search, run).search("permit", count=3, characters=100)
        finally:
            connections.close_all()

    with ThreadPoolExecutor() as pool:
        first = pool.submit(work)
        assert search.begun.wait(10)
        second = pool.submit(work)
    assert (search.calls, first.result().cost, second.result().cost) == (1, 0.007, 0)
    assert first.result().hits == second.result().hits


def test_a_slow_rag_search_keeps_its_claim(release, llm, exa, monkeypatch):
    monkeypatch.setattr(drain, "RENEW_EVERY", 0)
    renewed, claims = threading.Event(), set()
    exa.respond = lambda request: renewed.wait(10) and fake.results("https://agency.example/")
    plan = Plan(release, [MODEL], ["rag"], subset=draw_subset(release=release, size=1, by=None))

    def watch():
        claims.update(SharedSearch.objects.filter(hits=None).values_list("claimed_until", flat=True))
        if len(claims) == 3:
            renewed.set()

    drain.Drain(job=start_evaluation(plan=plan, by=None, foreground=True)[0]).run(watch)
    assert renewed.is_set() and len(exa.requests) == 1


def test_a_rag_search_that_a_dead_worker_claimed_or_that_failed_is_made_again(release, exa):
    run = find_or_create_run(release=release, model=MODEL, condition="rag", search="exa", settings=Settings())
    key = rag_key("permit", repeat=1, count=3, characters=100)
    SharedSearch.objects.create(release=release, key=key, claimed_until=timezone.now() - timedelta(seconds=1))
    exa.respond = script(fake.exa_error(500), fake.results("https://agency.example/"))
    shared = SharedBetweenModels(configured.exa_search(), run)
    with pytest.raises(TransientFault):
        shared.search("permit", count=3, characters=100)
    assert SharedSearch.objects.get().claimed_until <= timezone.now()
    assert len(shared.search("permit", count=3, characters=100).hits) == 1


def test_every_model_s_answer_carries_a_shared_search_that_is_paid_for_once(civi, release, llm, exa):
    llm.respond = lambda _: reply("Answer: A")
    exa.respond = lambda _: fake.results("https://agency.example/")
    for model in ("vendor/first", "vendor/second"):
        civi("evaluate", "--model", model, "--condition", "rag", "--search", "exa")
    first, second = (round(cost, 6) for _, cost in Answer.objects.values_list("run").annotate(Sum("cost")))
    assert first == second
    assert len(exa.requests) == release.size
    paid = [round(job.spent, 6) for job in Job.objects.order_by("pk")]
    assert paid == [first, round(first - 0.007 * release.size, 6)]
