import html
import json
import re
import threading
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connections
from django.utils import timezone

from civi import alerts, registry
from civi.jobs.drain import Drain
from civi.models import Alert, Job
from curation.extraction import from_text
from curation.models import Snapshot
from curation.snapshots import store_snapshot
from evaluation.arise import Mode
from evaluation.models import Run
from evaluation.results import catalogue
from evaluation.results.fixes import CAUSES, Fixes
from evaluation.results.scope import Scope
from tests import factories
from tests.evaluation import open_study
from tests.made_up_answers import make_questions, make_run
from tests.standins.services import Response, error, reply, script
from tests.standins.systems import JsonApi
from tests.standins.web import Site
from validation.models import RecheckSchedule
from validation.releases.freezing import freeze_release

SECRET_PATH = "/hooks/T0KEN"


def tick():
    for action in registry.on_tick:
        action()


def work():
    """What a worker does over a few minutes."""
    tick()
    Drain().run()
    tick()


def in_three_workers(action):
    start, errors = threading.Barrier(3), []

    def worker():
        start.wait()
        try:
            action()
        except Exception as problem:
            errors.append(problem)
        finally:
            connections.close_all()

    threads = [threading.Thread(target=worker) for _ in range(3)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert errors == []


@pytest.fixture
def webhook(settings):
    with JsonApi(lambda request: Response(b"ok")) as api:
        settings.WEBHOOK_URL, settings.PUBLIC_URL = api.url + SECRET_PATH, "https://civi.example"
        yield api


@pytest.fixture
def city(study, settings):
    settings.FETCH_ALLOW_HOSTS = ["127.0.0.1"]
    with Site({"/permits": page_saying(factories.TEXT)}) as site:
        page = factories.make_page(study, url=site.url("/permits"))
        for _ in range(4):
            factories.make_question(page, validated_elsewhere=True)
        freeze_release(study=study, name="v1", by=None)
        yield site


def page_saying(text):
    return "<title>Permits</title><main>" + "".join(f"<p>{line}</p>" for line in text.split("\n") * 8)


@pytest.fixture
def bot(civi, city):
    with JsonApi(lambda request: {"reply": "Answer: C, H", "cost": 0.01}) as api:
        civi("evaluate", "--model", "bot", "--agent", api.url, "--label", "first", "--concurrency", 1)
        yield api


def schedule(lead, **changes):
    given = {"every_days": 7, "run": Run.objects.latest("pk").pk, "max_cost": 1, "drop_points": 5, "diagnose": "on"}
    return factories.client_for(lead).post(lead.study.url("watching:schedule"), given | changes)


def miss_the_schedule():
    RecheckSchedule.objects.update(due_at=timezone.now() - timedelta(days=40))


@pytest.mark.django_db(transaction=True)
def test_after_downtime_several_workers_start_one_run_and_send_each_alert_once(lead, city, bot, webhook):
    assert "needs a cap" in schedule(lead, max_cost="").text
    assert schedule(lead).status_code == 302
    work()
    assert Run.objects.count() == 1

    bot.respond = lambda request: {"reply": "Answer: C, H" if request.body["source"] else "Answer: A"}
    city["/permits"] = page_saying("The permit now costs $80, and it lasts for one year from the day of issue.")
    miss_the_schedule()
    in_three_workers(tick)
    tick()
    assert list(Job.objects.order_by("pk").values_list("kind", "max_cost"))[1:] == [("recheck", None), ("answer", 1)]
    assert not Alert.objects.exists()
    Drain().run()
    in_three_workers(tick)
    work()

    run = Run.objects.filter(parent=None).latest("pk")
    assert (run.label, run.answers.filter(diagnosis__isnull=False).count()) == (run.started_on, 4)
    sent = {request.body["event"]: request.body for request in webhook.requests}
    assert len(webhook.requests) == 2 and sent["questions.stale"]["data"]["count"] == 4
    drop = sent["accuracy.dropped"]
    assert (drop["data"]["difference"], drop["title"]) == (-1, "bot dropped 100.0 points")
    assert "4 stale questions" in drop["summary"] and drop["url"].startswith("https://civi.example/studies/")
    client = factories.client_for(lead)
    assert "bot dropped 100.0 points" in client.get(lead.study.url("home")).text
    assert (
        "bot dropped"
        not in factories.client_for(factories.make_member(lead.study, "validator")).get(lead.study.url("home")).text
    )
    client.post(lead.study.url("alert-dismiss", Alert.objects.get(event="accuracy.dropped").pk))
    assert len(client.get(lead.study.url("home")).context["alerts"]) == 1


def test_a_scheduled_run_that_meets_its_cap_or_cannot_start_is_an_alert(lead, bot, settings):
    schedule(lead, max_cost=0.015, start_now="on")
    work()
    assert Run.objects.latest("pk").answers.count() == 2
    assert "cap" in Alert.objects.get(event="run.unfinished").summary
    settings.AGENTS = {"bot": "no_such_module:answer"}
    miss_the_schedule()
    work()
    work()
    assert "no_such_module" in Alert.objects.get(event="run.not_started").summary
    assert (Run.objects.count(), Alert.objects.count()) == (2, 2)


def test_a_schedule_repeats_both_forms_and_a_drop_names_its_form_and_judge(civi, lead, llm, monkeypatch):
    monkeypatch.setattr("validation.releases.rechecking.start_recheck", lambda **_: None)  # Its pages are made up.
    open_study.make_mixed_release(lead.study)
    llm.respond = open_study.respond
    civi("evaluate", "--model", open_study.MODEL, "--condition", "closed-book", "--judge", open_study.JUDGE)
    schedule(lead, start_now="on")
    llm.respond = lambda request: (
        open_study.graded("wrong") if open_study.is_judging(request) else open_study.respond(request)
    )
    work()
    assert sorted(Run.objects.exclude(label="").values_list("form", flat=True)) == ["choice", "open"]
    alert = Alert.objects.get()
    assert alert.title.endswith("25.0 points on open questions") and open_study.JUDGE in alert.summary


def test_a_failed_delivery_is_tried_again_later_with_the_same_id_and_without_the_secret(study, webhook):
    webhook.respond = script(error(500, f"No such hook: {SECRET_PATH}"), Response(b"", 204))
    alerts.raise_alert(study=study, event="test", subject=1, title="<!channel>", summary="", path="/")
    work()
    assert len(webhook.requests) == 1 and "500" in (failure := Alert.objects.get().error) and "T0KEN" not in failure
    for _ in range(2):
        Alert.objects.update(send_at=timezone.now())
        work()
    first, second = (request.body for request in webhook.requests)
    assert first == second and "<" not in first["text"] and Alert.objects.get().sent_at


def test_only_a_question_that_was_not_stale_before_is_announced(study):
    page = factories.make_page(study)
    factories.make_question(page, validated_elsewhere=True)
    for text, alerts_so_far in [("Gone.", 1), ("Still gone.", 1), (factories.TEXT, 1), ("Gone again.", 2)]:
        store_snapshot(page=page, extracted=from_text(text), method=Snapshot.Method.TEXT)
        tick()
        assert Alert.objects.count() == alerts_so_far


def test_the_charts_and_alerts_follow_each_system_across_releases(study):
    first = make_questions(study, 20, per_page=2)
    now = timezone.now()
    make_run(first, "bot", "+" * 20, label="a", created_at=now - timedelta(days=60))
    make_run(first, "bot", "+" * 19 + "R", label="b", created_at=now - timedelta(days=30))
    make_run(first, "bot", "w" * 20, label="b", repeat=2)
    make_run(first, "other", "w" * 20, label="b")
    second = make_questions(study, 20, name="v2")
    make_run(second, "bot", "+" * 16 + "BBGR" + "+" * 20, label="c")
    make_run(second, "bot", "www", label="barely started")
    accuracy, modes = (catalogue.exhibit(slug, Scope(second)) for slug in ("accuracy-over-time", "modes-over-time"))
    assert [(row[2].text, row[4].text, row[5].text) for row in accuracy.rows] == [
        ("a", "100.0%", ""),
        ("b", "95.0%", "−5.0"),
        ("c", "90.0%", "−15.0"),
    ]
    assert [[entry.value for entry in row[2:5]] for row in modes.rows] == [[0, 0, 0], [0, 1, 0], [2, 1, 1]]
    assert "different questions" in " ".join(accuracy.warnings) and "<polyline" in accuracy.svg
    tick()
    assert [alert.title for alert in Alert.objects.all()] == ["bot dropped 15.0 points"]
    assert "parking permit" not in json.dumps(Alert.objects.get().data)


def test_a_providers_search_is_scheduled_compared_and_listed_in_pages_to_fix(civi, study, lead, city, llm):
    llm.respond = lambda request: reply("Answer: C, H") | {"citations": [city.url("/permits")]}
    civi("evaluate", "--model", "vendor/model", "--condition", "native", "--label", "first")
    seen = factories.client_for(lead).get(study.url("watching:schedule")).context["state"]
    schedule(lead, start_now="on")
    stale = schedule(lead, every_days=1, page_state=html.unescape(re.search('value="(.*)"', str(seen))[1]))
    assert "now “Every week”" in stale.text

    elsewhere = {"citations": ["https://forum.example/x"]}
    llm.respond = lambda request: (
        reply("Answer: C, H" if factories.QUOTE in request.prompt else "Answer: A") | elsewhere
    )
    work()
    later = Run.objects.filter(parent=None).latest("pk")
    assert later.condition == "native" and not any(request.body.get("tools") for request in llm.requests)
    assert Alert.objects.get(event="accuracy.dropped").title == "vendor/model dropped 100.0 points"
    with pytest.raises(CommandError, match=r"100\.0 points behind"):
        civi("compare", "first", later.label, "--fail-on-drop", 5)
    rows = list(Fixes(Scope(later.release)).rows())
    assert [(row["Cause"], row["Cited instead"]) for row in rows] == 4 * [
        (f"{CAUSES[Mode.UNATTRIBUTED]} (1)", "https://forum.example/x (1)")
    ]
