import re
import threading

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext

from curation.candidates.texts import pasted_text, store_copy
from tests.factories import client_for, make_member, make_page, make_question, make_study
from tests.validation.judging.steps import SCRIPT, finish, judge, post, queue_of, url_of
from validation.judging.queue import progress_of
from validation.judging.verdicts import MAX_NOTE
from validation.models import Verdict
from validation.revising import send_back


@pytest.fixture
def client(ann, bob, questions):
    queue_of(ann)
    return client_for(ann)


def counter(response):
    return re.search(r'id="counter">(.*?)<', response.json()["parts"]["progress"])[1]


def test_each_question_comes_once_in_page_order_and_a_new_sign_in_resumes(study, client, ann, questions):
    seen = [client.get(study.url("judging:resume")).url]
    for question in questions:
        seen.append(post(client, ann, question).json()["url"])
        assert client_for(ann).get(study.url("judging:resume")).url == seen[-1]
    assert seen == [*map(url_of, questions), study.url("judging:cell", questions[0].cell_id)]


def test_work_resumes_in_the_cell_that_was_chosen(study, client, ann, questions):
    federal = make_question(make_page(study, level="federal"))
    assert client.get(study.url("judging:resume")).url == url_of(federal)
    assert client.get(study.url("judging:resume"), {"cell": questions[0].cell_id}).url == url_of(questions[0])
    post(client, ann, questions[0])
    assert client.get(study.url("judging:resume"), {"cell": "nonsense"}).url == url_of(questions[1])


def test_skipped_questions_wait_for_the_end_and_hold_up_the_hand_in(study, client, ann, questions):
    cell = study.url("judging:cell", questions[0].cell_id)
    steps = [(0, "skip"), (1, "save"), (2, "skip"), (3, "save")]
    assert [post(client, ann, questions[index], action).json()["url"] for index, action in steps][-1] == cell
    assert "2 questions in this cell await your verdict" in client.post(cell, follow=True).text
    assert client.get(study.url("judging:resume")).url == url_of(questions[0])
    assert post(client, ann, questions[0]).json()["url"] == url_of(questions[2])


def test_back_and_next_cross_pages_and_stop_at_the_ends(study, client, questions):
    def step(index, way):
        return client.get(url_of(questions[index]), {"step": way}, headers=SCRIPT).json()["url"]

    assert [step(index, "back") for index in range(4)] == [url_of(questions[index]) for index in (0, 0, 1, 2)]
    assert step(1, "next") == url_of(questions[2])
    assert step(3, "next") == study.url("judging:cell", questions[0].cell_id)


def test_the_counter_equals_the_database(client, ann, questions):
    steps = [(0, "save", 0), (0, "save", 0), (1, "skip", 0), (2, "save", 0), (0, "clear", 1), (0, "clear", 1)]
    counts = []
    for index, action, version in steps:
        said = post(client, ann, questions[index], action, version)
        counts.append(ann.verdicts.count())
        assert counter(said) == f"{counts[-1]} of 4"
    assert counts == [1, 1, 1, 2, 1, 1]


def test_time_left_is_the_median_pace_and_ignores_breaks(study, ann):
    page = make_page(study)
    questions = [make_question(page) for _ in range(8)]
    for question, seconds in zip(questions, [20, 30, 40, 50, 9_000], strict=False):
        assert progress_of(ann).seconds_left is None
        judge(ann, question, seconds=seconds)
    assert progress_of(ann).seconds_left == 3 * 40


def test_the_same_post_from_two_tabs_at_once_is_one_row_and_costs_the_other_nothing(
    transactional_db, client, ann, bob, questions
):
    senders, statuses = [(client_for(who), who) for who in (ann, ann, ann, bob)], []
    start = threading.Barrier(len(senders))

    def send(tab, validator):
        start.wait()
        statuses.append(post(tab, validator, questions[0]).status_code)
        connections.close_all()

    threads = [threading.Thread(target=send, args=sender) for sender in senders]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert statuses == [200] * 4
    assert sorted(Verdict.objects.values_list("validator", flat=True)) == [ann.pk, bob.pk]
    assert [progress_of(validator)[:2] for validator in (ann, bob)] == [(4, 1), (4, 1)]


def test_a_late_verdict_overwrites_neither_a_newer_one_nor_its_undoing(client, ann, questions):
    post(client, ann, questions[0], flags=["source_attribution"], note="Newer")
    late = post(client, ann, questions[0], version=0)
    assert (late.status_code, ann.verdicts.get().flags) == (409, ["source_attribution"])
    assert "Newer" in late.json()["parts"]["controls"]
    post(client, ann, questions[0], "clear", version=1)
    assert post(client, ann, questions[0], version=0).status_code == 409
    assert not ann.verdicts.exists()


def test_a_verdict_changes_until_it_is_handed_in(study, client, ann, questions):
    post(client, ann, questions[0])
    post(client, ann, questions[0], version=1, flags=["concrete_consequence", "source_attribution"], note=" a\r\nb\0 ")
    finish(ann)
    for action in ("save", "clear"):
        refused = post(client, ann, questions[0], action, version=2)
        assert (refused.status_code, "handed this verdict in" in refused.text) == (409, True)
    verdict = ann.verdicts.get(question=questions[0])
    assert (verdict.flags, verdict.note) == (["concrete_consequence", "source_attribution"], "a\nb")
    client.post(study.url("judging:cell", questions[0].cell_id))
    assert study.events.filter(action="verdicts.handed_in").count() == 1


def test_a_verdict_is_never_saved_under_another_name(client, ann, bob, questions):
    assert post(client, bob, questions[0]).status_code == 403
    assert not Verdict.objects.exists()


def test_a_verdict_on_a_question_that_was_revised_meanwhile_is_refused(client, ann, lead, questions):
    finish(ann)
    revision = send_back(question=questions[0], reason="", by=lead)
    assert "not in your queue" in post(client, ann, questions[0], flags=["source_attribution"]).text
    assert "Revision 2" in client.get(url_of(revision)).text


@pytest.mark.parametrize(
    "fields",
    [{"flags": "colour"}, {"note": "n" * (MAX_NOTE + 1)}, {"seconds": "nan"}, {"version": "x"}, {"action": "win"}],
)
def test_a_malformed_verdict_is_refused(client, ann, questions, fields):
    assert post(client, ann, questions[0], **fields).status_code == 409
    assert not Verdict.objects.exists()


def test_another_studys_question_cannot_be_read_or_judged(study, client, ann):
    other = make_study()
    foreign = make_question(make_page(other))
    queue_of(make_member(other, "validator"))
    url = study.url("judging:question", foreign.pk)
    assert client.get(url).status_code == client.post(study.url("judging:question", 10**30)).status_code == 404
    assert client.post(url, {"action": "save", "validator": ann.pk, "version": 0}, headers=SCRIPT).status_code == 409


def test_the_form_works_without_the_script(client, ann, questions):
    response = client.post(url_of(questions[0]), {"action": "save", "validator": ann.pk, "version": 0})
    assert (response.url, ann.verdicts.count()) == (url_of(questions[1]), 1)


def test_a_missing_snapshot_or_quote_is_shown(study, client):
    lost = make_question(make_page(study), quotes=["Not there."], quotes_found=False)
    assert "Not on the page" in client.get(url_of(lost)).text
    assert "no saved text" in client.get(url_of(make_question(make_page(study, text=None)))).text
    assert "without quotes" in client.get(url_of(make_question(lost.page, quotes=[]))).text


def test_a_stale_question_says_so(client, questions):
    assert "Stale" not in client.get(url_of(questions[0])).text
    store_copy(page=questions[0].page, copy=pasted_text("Permits are now free of charge."), by=None)
    assert "Stale" in client.get(url_of(questions[0])).text


def test_a_validator_finds_their_export(study, client, ann, questions):
    finish(ann)
    link = re.search(r'href="([^"]*verdicts.csv[^"]*)"', client.get(study.url("judging:queue")).text)[1]
    assert questions[0].code in client.get(link).getvalue().decode()


def test_changes_queued_on_a_refused_one_are_refused_too(client, ann, questions):
    post(client, ann, questions[0], note="From the laptop")
    for version, next_version in [(0, 700), (700, 800)]:
        assert post(client, ann, questions[0], version=version, next_version=next_version).status_code == 409
    for note, version, next_version in [("First", 1, 700), ("First", 1, 700), ("Second", 700, 800)]:
        assert post(client, ann, questions[0], version=version, next_version=next_version, note=note).status_code == 200
    assert post(client, ann, questions[0], version=1, next_version=700, note="First").status_code == 409
    assert ann.verdicts.get().note == "Second"


def test_the_source_is_sent_only_when_the_page_changes(client, ann, questions):
    first_load = client.get(url_of(questions[0])).text
    assert questions[0].jurisdiction.full_name == "City of Toronto, Ontario, Canada" in first_load
    showing = re.search(r'data-source="(.*?)"', first_load)[1]
    assert ["source" in post(client, ann, one, showing=showing).json()["parts"] for one in questions[:2]] == [
        False,
        True,
    ]


def test_saving_asks_the_same_few_queries_in_a_larger_study(study, client, ann, questions):
    with CaptureQueriesContext(connection) as small:
        post(client, ann, questions[0])
    expected = len(small)
    for level in ("federal", "state", "local"):
        page = make_page(study, level=level)
        for _ in range(10):
            judge(ann, make_question(page))
    with CaptureQueriesContext(connection) as larger:
        post(client, ann, questions[2])
    assert len(larger) == expected <= 20
    assert not any("COUNT(" in query["sql"] for query in larger)


def test_lists_never_load_page_text(study, client, ann, bob, questions):
    judge(ann, questions[0], "source_attribution")
    finish(ann)
    finish(bob)
    routes = [["home"], ["judging:queue"], ["judging:cell", questions[0].cell_id], ["judging:agreement"]]
    for route in [*routes, ["judging:disagreements"]]:
        with CaptureQueriesContext(connection) as queries:
            assert client.get(study.url(*route)).status_code == 200
        assert not any('"curation_snapshot"."text"' in query["sql"] for query in queries)
