import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from civi import registry
from civi.errors import Refused
from curation.extraction import from_text
from curation.snapshots import store_snapshot
from tests.factories import (
    OPTIONS,
    QUOTE,
    TEXT,
    client_for,
    make_member,
    make_page,
    make_question,
    make_study,
    make_verdict,
)
from tests.markup import on_one_line
from tests.standins.web import Reply, Site
from validation.drift import confirm
from validation.models import RecheckSchedule
from validation.outcomes import releasable_questions, standing_of
from validation.releases.freezing import content_hash, freeze_release
from validation.releases.rechecking import recheck_what_is_due, set_schedule, start_recheck
from validation.revising import repair, send_back
from validation.writing import Wording

DEARER = TEXT.replace("$50", "$75")


@pytest.fixture
def question(study):
    return make_question(make_page(study), validated_elsewhere=True)


def change(page, text, **keywords):
    store_snapshot(page=page, extracted=from_text(text), method="text", **keywords)


def test_a_recheck_tells_stale_from_unchanged_and_from_could_not_check(study, lead, civi):
    replies = {"/dearer": DEARER, "/reflowed": TEXT.replace(" and ", "\n and ") + "\nNew hours."}
    replies = {path: Reply(text, content_type="text/plain") for path, text in replies.items()}
    with Site(replies | {"/down": Reply("Down", status=503), "/gone": Reply("Gone", status=404)}) as site:
        asked = {
            path: make_question(make_page(study, url=site.url(path)), validated_elsewhere=True) for path in site.pages
        }
        make_page(study, url=site.url("/without-questions"))
        first = freeze_release(study=study, name="v1", by=lead)
        with pytest.raises(CommandError, match="2 of 4 sources could not be checked"):
            civi("recheck")
        assert "/without-questions" not in site.paths
        assert [path for path, question in asked.items() if standing_of(question) == "stale"] == ["/dearer"]
        shown = client_for(lead).get(study.url("releases:sources"))
        assert {page.url for page in shown.context["unreachable"]} == {site.url("/down"), site.url("/gone")}
        assert "1 question is stale: left out." in civi("release", "v2")
        assert [release.size for release in study.releases.order_by("pk")] == [4, 3]
        assert content_hash(first.questions.all()) == first.content_hash

        for path in asked:
            site[path] = Reply(TEXT, content_type="text/plain")
        unchanged = "Checked 4 of 4 sources.\nStale questions: 0\nCould not check: 0\n"
        changes = [f"The text has changed: {site.url(path)}\n" for path in ("/dearer", "/reflowed")]
        assert civi("recheck") == unchanged + "".join(changes)
        assert civi("recheck") == unchanged


def test_a_confirmation_holds_for_one_version_of_the_page(study, lead, question):
    client = client_for(lead)
    change(question.page, DEARER)
    shown = client.get(study.url("generation:question", question.pk)).text
    assert "<del> $50</del><ins> $75</ins>" in shown
    with pytest.raises(Refused, match="Every accepted question is stale"):
        freeze_release(study=study, name="v1", by=lead)
    for _ in range(2):
        client.post(study.url("releases:confirm", question.pk), {"version": 2})
    assert list(releasable_questions(study)) == [question]
    assert study.events.filter(action="question.confirmed").count() == 1

    change(question.page, DEARER, final_url="https://www.toronto.ca/moved")
    assert standing_of(question) == "accepted"
    change(question.page, DEARER.replace("two", "three"))
    assert standing_of(question) == "stale"
    with pytest.raises(Refused, match="changed again"):
        confirm(question=question, version=2, by=lead)


def test_a_stale_question_is_repaired_against_the_new_page_and_sending_it_back_is_no_cure(study, lead, question):
    change(question.page, DEARER)
    sent_back = send_back(question=question, reason="", by=lead)
    for _ in range(2):
        make_verdict(sent_back, make_member(study, "validator"))
    assert standing_of(sent_back) == "stale"
    with pytest.raises(Refused, match="not on the page"):
        repair(question=sent_back, wording=Wording(question.stem, OPTIONS, "DH", [QUOTE]), by=lead)
    wording = Wording(question.stem, OPTIONS, "DH", [QUOTE.replace("$50", "$75")])
    revision = repair(question=sent_back, wording=wording, by=lead)
    assert (revision.snapshot.version, standing_of(revision), revision.drifts.count()) == (2, "awaiting", 0)


def test_a_quote_that_was_never_on_the_page_has_not_left_it(study):
    page = make_page(study, text=None)
    question = make_question(page, quotes=["Never there", QUOTE], validated_elsewhere=True)
    change(page, TEXT)
    change(page, TEXT + "\nNew hours.")
    question.refresh_from_db()
    assert (question.quotes_found, standing_of(question)) == (False, "accepted")
    change(page, DEARER)
    assert (standing_of(question), question.drifts.get().lost_quotes) == ("stale", [QUOTE])


@pytest.mark.django_db(transaction=True)
def test_of_several_workers_one_starts_a_recheck_that_is_due(study, lead, question):
    client_for(lead).post(study.url("releases:schedule"), {"every_days": 7})
    assert recheck_what_is_due in registry.on_tick
    recheck_what_is_due()
    assert not study.jobs.exists()

    def tick(_):
        recheck_what_is_due()
        connection.close()

    RecheckSchedule.objects.update(due_at=timezone.now() - timedelta(days=30))
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(tick, range(4)))
    assert start_recheck(study=study, by=lead) == study.jobs.get()
    assert RecheckSchedule.objects.get().due_at > timezone.now() + timedelta(days=6)
    set_schedule(study=study, every_days=0, by=lead)
    assert not RecheckSchedule.objects.exists()


def test_of_many_changes_those_to_a_lost_quotes_lines_are_pointed_out(study, lead):
    page = make_page(study)
    question = make_question(page, quotes=["by post. The permit costs $50", "Visitors need"])
    changed = TEXT.replace("Parking", "Street").replace("$50", "$60").replace("day pass", "ticket")
    store_snapshot(page=page, extracted=from_text(changed), method="text")
    shown = on_one_line(client_for(lead).get(study.url("generation:question", question.pk)))
    assert re.findall(r"The quote stood here</span> <span[^>]*>(\w+ \w+ \w+)", shown) == ["The permit costs"]


def test_a_recheck_takes_the_sites_in_turn(study):
    pages = [make_page(study, level=level) for level in ("federal", "federal", "state", "state")]
    for page in pages:
        make_question(page)
    tasks = start_recheck(study=study, by=None, foreground=True).tasks.order_by("pk")
    assert [task.item for task in tasks] == [pages[place].pk for place in (0, 2, 1, 3)]


def test_the_demo_is_never_rechecked(db):
    demo = make_study(is_demo=True)
    make_question(make_page(demo))
    RecheckSchedule.objects.create(study=demo, every_days=1, due_at=timezone.now())
    recheck_what_is_due()
    with pytest.raises(Refused, match="made up"):
        start_recheck(study=demo, by=None)
    assert not demo.jobs.exists()
