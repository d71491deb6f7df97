"""A participant's session, through plain forms."""

import time

import pytest
from django.db import IntegrityError, transaction
from django.test import Client

from civi.participants import close_baseline, reissue_link, revise_briefing, revoke_link, withdraw
from evaluation.baseline import answering
from evaluation.baseline.models import Participant, Response
from evaluation.baseline.results import reported_baseline
from tests import factories
from tests.markup import on_one_line

SCRIPT = {"Accept": "application/json"}


def saved(person, position):
    return person.responses.get(question=person.order[position - 1])


def test_consent_comes_first_and_its_version_is_recorded(baseline, invite, device):
    person, token = invite()
    client = device(token)
    assert client.get(f"{client.base}1/", follow=True).redirect_chain[-1][0] == f"{client.base}consent/"
    client.post(f"{client.base}1/", {"letters": "C"})
    assert "Tick the box" in client.post(f"{client.base}consent/", {"version": 1}).text
    revise_briefing(baseline=baseline, by=None, information="Second wording", consent="I agree")
    stale = client.post(f"{client.base}consent/", {"version": 1, "agreed": "on"})
    assert "changed while you were reading" in stale.text and "Second wording" in stale.text
    assert (
        "Practice question" in client.post(f"{client.base}consent/", {"version": 2, "agreed": "on"}, follow=True).text
    )
    assert "Practice question" in client.get(f"{client.base}1/", follow=True).text
    assert "Question 1 of 6" in client.post(f"{client.base}practice/", {"letters": "A"}, follow=True).text

    revise_briefing(baseline=baseline, by=None, information="Third", consent="I agree", ai_allowed=True)
    person.refresh_from_db()
    assert person.briefing.version == 2
    assert "AI assistants not allowed" in on_one_line(client.get(f"{client.base}1/"))
    assert not Response.objects.exists()


def test_each_person_gets_every_question_in_an_order_of_their_own(baseline, invite):
    orders = [invite(f"P{number}")[0].order for number in range(8)]
    assert {frozenset(order) for order in orders} == {frozenset(baseline.subset.questions.values_list("pk", flat=True))}
    assert len(set(map(tuple, orders))) > 1


def test_no_page_holds_the_answer_its_evidence_or_the_secret(baseline, sit, device):
    person = sit("P1", ["A"] * 5)
    client = device(person.token)
    steps = ["", "practice/", "review/", "information/", "pause/", "withdraw/", *(f"{n}/" for n in range(1, 7))]
    pages = [client.get(client.base + step, follow=True) for step in steps]
    assert all(page.status_code == 200 and "no-store" in page["Cache-Control"] for page in pages)
    text = "".join(page.text for page in pages)
    for item in baseline.release.items.all():
        assert item.jurisdiction_name in text and item.question.stem in text
        for secret in (item.question.page.url, item.question.page.title, item.question.code):
            assert secret not in text
    assert "City of Toronto, Ontario, Canada" in text
    for secret in (factories.QUOTE, "C, H", ">CH<", '"CH"', person.token, "/studies/"):
        assert secret not in text


def test_a_right_answer_and_a_wrong_one_end_on_the_same_page_until_closing(baseline, sit, device):
    people = sit("P1", ["CH"] * 6), sit("P2", ["CH"] * 2 + ["C"] * 4)
    clients = [device(person.token) for person in people]
    first, second = (client.get(client.base).text.replace(client.base, "") for client in clients)
    assert first.replace("P1", "P2") == second
    close_baseline(baseline=baseline, by=None)
    assert "2 of 6" in clients[1].get(clients[1].base).text


def test_the_link_opens_only_its_own_session(study, baseline, sit, device):
    own, other = sit("P1", []), sit("P2", ["A"])
    client = device(own.token)
    cookie = client.cookies["participant"]
    assert (cookie["path"], cookie["httponly"]) == (f"/take-part/{own.pk}/", True)
    assert client.get(f"/take-part/{other.pk}/1/").status_code == 403
    assert client.post(f"/take-part/{other.pk}/withdraw/").status_code == 403
    assert client.get(baseline.url("results")).url.startswith("/sign-in/")
    assert Client().get(client.base).status_code == 403
    assert own.token not in str(list(Participant.objects.values())) + str(list(study.events.values()))


@pytest.mark.parametrize("pasted", ["{}", " <http://x/take-part/#{}>.", "http://x/take-part/%23{}", "#{}\n"])
def test_a_link_is_read_as_people_paste_it(invite, client, pasted):
    person, token = invite()
    assert client.post("/take-part/", {"link": pasted.format(token)}).url == f"/take-part/{person.pk}/"


@pytest.mark.parametrize("pasted", ["", "#", "nonsense \x00"])
def test_a_revoked_participant_is_not_found_by_an_empty_link(invite, client, pasted):
    revoke_link(participant=invite()[0], by=None)
    assert "This link does not work" in client.post("/take-part/", {"link": pasted}).text


def test_revoking_and_reissuing_keep_the_answers_and_the_place(sit, device):
    person = sit("P1", [])
    old = device(person.token)
    old.post(f"{old.base}1/", {"letters": ["H", "C"], "marked": "on", "page_used": "<b>canada.ca", "go": 2})
    revoke_link(participant=person, by=None)
    assert old.get(old.base).status_code == 403
    new = device(reissue_link(participant=person, by=None))
    assert old.get(old.base).status_code == 403
    assert new.get(new.base).url == f"{new.base}2/"
    page = new.get(f"{new.base}1/").text
    assert page.count(" checked") == 3 and "&lt;b&gt;canada.ca" in page
    assert saved(person, 1).letters == "CH"


def test_an_edit_that_arrives_late_undoes_nothing(sit, device):
    person = sit("P1", [])
    client = device(person.token)
    for letters, stamp in [("B", 20), ("A", 10), ("B", 20)]:
        reply = client.post(f"{client.base}1/", {"letters": letters, "stamp": stamp}, headers=SCRIPT)
    assert reply.json() == {"stamp": 20}
    client.post(f"{client.base}1/", {"was": "|False|", "go": 2})
    assert saved(person, 1).letters == "B"
    client.post(f"{client.base}1/", {"was": "B|False|", "go": 2})
    assert saved(person, 1).letters == ""


def test_time_is_counted_once_and_a_break_is_capped(sit, device):
    person = sit("P1", [])
    client, now = device(person.token), time.time()
    for _ in range(2):
        client.post(f"{client.base}1/", {"letters": "A", "shown": now - 40})
    client.post(f"{client.base}2/", {"letters": "A", "shown": now - 3 * 86400})
    client.post(f"{client.base}3/", {"letters": "A", "shown": now - 3600, "late": 3_570_000})
    assert [saved(person, n).seconds for n in (1, 2, 3)] == pytest.approx([40, 900, 30], abs=5)


@pytest.mark.parametrize("fields", [{"letters": "Z"}, {"stamp": "9" * 30}, {"shown": "nan"}, {"page_used": "x" * 2001}])
def test_a_malformed_answer_is_refused(sit, device, fields):
    client = device(sit("P1", []).token)
    assert client.post(f"{client.base}1/", fields).status_code == 400
    assert [client.post(f"{client.base}{position}/").status_code for position in (0, 7)] == [404, 404]
    assert not Response.objects.exists()


def test_finishing_needs_every_answer_and_then_freezes_them(sit, device):
    person = sit("P1", ["CH"] * 5)
    client = device(person.token)
    assert "1 question has no answer yet" in client.post(f"{client.base}review/").text
    last = person.order.index(max(person.order)) + 1
    client.post(f"{client.base}{last}/", {"letters": "A"})
    assert "Thank you" in client.post(f"{client.base}review/", follow=True).text
    assert client.post(f"{client.base}{last}/", {"letters": ["C", "H"]}, headers=SCRIPT).status_code == 409
    assert saved(person, last).letters == "A"
    with pytest.raises(IntegrityError, match="frozen"), transaction.atomic():
        person.responses.update(letters="CH")


def test_a_closed_baseline_takes_no_answers_and_no_finish(baseline, sit, device):
    person = sit("P1", ["CH"] * 5)
    client = device(person.token)
    close_baseline(baseline=baseline, by=None)
    for step in ("1/", "review/"):
        assert "This study has closed" in client.post(client.base + step, {"letters": "A"}, follow=True).text
    assert set(person.responses.values_list("letters", flat=True)) == {"CH"}


@pytest.mark.parametrize("answers, close", [(3, False), (6, False), (6, True)])
def test_withdrawal_deletes_the_answers_and_updates_the_results(baseline, sit, device, answers, close):
    sit("Stays", ["CH"] * 6)
    person = sit("Jane Doe", ["A"] * answers)
    if close:
        close_baseline(baseline=baseline, by=None)
    client = device(person.token)
    assert "You have withdrawn" in client.post(f"{client.base}withdraw/", follow=True).text
    assert client.post(f"{client.base}1/", {"letters": "A"}, headers=SCRIPT).status_code == 409
    assert not person.responses.exists()
    summary = reported_baseline(baseline.release)
    assert (summary.participants, summary.mean) == (1, 1.0)
    assert "Jane" not in str(list(baseline.release.study.events.values()))


def test_a_save_that_was_under_way_cannot_outlive_a_withdrawal(sit):
    person = sit("P1", [])
    withdraw(participant=Participant.objects.get(pk=person.pk))
    with pytest.raises(answering.Refused, match="ended"):
        answering.save_response(participant=person, position=1, edit=answering.Edit("A"))


def test_a_shared_browser_can_forget_someone(sit, device):
    client = device(sit("P1", ["A"]).token)
    client.post(f"{client.base}pause/")
    assert client.get(client.base).status_code == 403


def test_a_question_costs_a_few_queries(sit, device, django_assert_max_num_queries):
    client = device(sit("P1", ["A"] * 5).token)
    with django_assert_max_num_queries(3):
        client.get(f"{client.base}1/")
    with django_assert_max_num_queries(6):
        client.post(f"{client.base}1/", {"letters": "B"}, headers=SCRIPT)
