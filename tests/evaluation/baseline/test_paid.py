"""Paid participants: the entry link, the payment list and attention items."""

import csv
import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import openpyxl
import pytest
from bs4 import BeautifulSoup
from django.db import connections
from django.test import Client

from civi.backups import back_up, own_models, restore
from civi.errors import Refused
from civi.models import Admission
from civi.participants import close_baseline, exclude_participant, revise_briefing, revoke_link, withdraw
from civi.recruitment import NotAdmitted, admit, set_entry_link
from evaluation.baseline.arranging import remove_baseline, set_attention_items
from evaluation.baseline.files import export_rows
from evaluation.baseline.models import AttentionResponse
from evaluation.baseline.results import summarise
from evaluation.results.methods import methods
from evaluation.results.scope import Scope
from tests.forms import form_with

ID = "5f3c9a7e1b2d4c0012ab34cd"
DONE = "https://platform.example/submissions/complete?cc=C1ABC"


@pytest.fixture
def entry(baseline):
    link = set_entry_link(baseline=baseline, places=2, completion_code="C1ABC", completion_url=DONE, by=None)
    return f"/take-part/join/{link.slug}/"


def join(entry, platform_id=ID, client=None):
    page = (client or Client()).get(entry, {"PROLIFIC_PID": platform_id, "STUDY_ID": "s", "SESSION_ID": "t"})
    return form_with(page, "Agree").send(agreed="on")


def finish(person, client, *, attentive=True):
    base = f"/take-part/{person.pk}/"
    client.post(f"{base}practice/")
    for position in range(1, len(person.order) + 1):
        told = re.search(r"tick option (\w) and", client.get(f"{base}{position}/").text)
        client.post(f"{base}{position}/", {"letters": [told[1]] if told and attentive else ["C", "H"]})
    return client.post(f"{base}review/", follow=True)


def tables_with(text):
    return {model.__name__ for model in own_models() if text in str(list(model._base_manager.values_list()))}


def test_a_person_is_admitted_shown_their_link_and_sent_back_once(baseline, entry):
    welcome = join(entry)
    person = baseline.participants.get()
    link = BeautifulSoup(welcome.text, "lxml").select_one("#personal-link")["value"]
    elsewhere = Client()
    assert "Practice question" in elsewhere.post("/take-part/", {"link": link}, follow=True).text
    assert "C1ABC" not in welcome.text + elsewhere.post(f"/take-part/{person.pk}/review/", follow=True).text

    done = finish(person, elsewhere)
    assert (done["Refresh"], 'value="C1ABC"' in done.text) == (f"5; url={DONE}", True)
    again = elsewhere.get(f"/take-part/{person.pk}/")
    assert ("Refresh" in again, DONE in again.text) == (False, True)


@pytest.mark.parametrize("typed", [ID, ID.upper(), f" {ID} "])
def test_an_id_admits_once_and_opens_nothing(baseline, entry, typed):
    first, other = join(entry).client, Client()
    session = f"/take-part/{baseline.participants.get().pk}/"
    for reply in (
        other.get(entry, {"PROLIFIC_PID": typed}),
        other.post(entry, {"platform_id": typed, "agreed": "on", "version": 1}),
    ):
        assert (reply.status_code, "already been used" in reply.text, session in reply.text) == (409, True, False)
    assert (other.get(session).status_code, other.post("/take-part/", {"link": typed}).status_code) == (403, 404)
    assert baseline.participants.count() == 1
    assert session in first.get(entry, {"PROLIFIC_PID": typed}).text


@pytest.mark.parametrize("given", ["", "{{%PROLIFIC_PID%}}", "=1+1", "a b", "x" * 129, "a\0"])
def test_without_a_usable_id_the_person_is_asked_for_it(baseline, entry, given):
    page = Client().get(entry, {"PROLIFIC_PID": given})
    assert not BeautifulSoup(page.text, "lxml").select_one("[name=platform_id]").get("value")
    assert "Copy your ID" in form_with(page, "Agree").send(agreed="on", platform_id=given).text
    assert not Admission.objects.exists()


def test_nothing_is_stored_before_consent_to_the_latest_version(baseline, entry):
    form = form_with(Client().get(entry, {"workerId": ID}), "Agree")
    assert "Tick the box" in form.send().text
    revise_briefing(baseline=baseline, information="New", consent="Yes", by=None)
    again = form.send(agreed="on")
    assert "The information changed" in again.text
    assert (tables_with(ID), baseline.participants.count()) == (set(), 0)
    form_with(again, "Agree").send(agreed="on")
    assert tables_with(ID) == {"Admission"}


def test_places_run_out_and_are_freed(baseline, entry):
    late = form_with(Client().get(entry, {"id": "late"}), "Agree")
    people = [admit(baseline=baseline, platform_id=name, version=1)[0] for name in "ab"]
    assert "All places" in late.send(agreed="on").text
    for index, free in enumerate([withdraw, revoke_link, lambda **who: exclude_participant(reason="Rushed", **who)]):
        free(participant=people[index], by=None)
        people.append(admit(baseline=baseline, platform_id=f"new{index}", version=1)[0])
        assert "All places" in Client().get(entry).text
    close_baseline(baseline=baseline, by=None)
    assert "has closed" in Client().get(entry).text


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("ids", "admitted"), [("abcde", 2), ("aaaaa", 1)])
def test_people_who_arrive_at_once_get_no_more_than_the_places(baseline, entry, ids, admitted):
    together = Barrier(len(ids))

    def arrive(platform_id):
        together.wait()
        try:
            return bool(admit(baseline=baseline, platform_id=platform_id, version=1))
        except NotAdmitted:
            return False
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(ids)) as pool:
        assert sum(pool.map(arrive, ids)) == admitted == baseline.participants.count()


def test_the_id_is_in_one_table_until_withdrawal(baseline, entry, desk):
    client = join(entry).client
    person = baseline.participants.get()
    finish(person, client)
    with pytest.raises(Refused, match="Leave their platform id out"):
        exclude_participant(participant=person, reason=f"{ID.upper()} rushed", by=None)
    find = form_with(desk.get(baseline.url("paid")), "Find")
    assert find.send(platform_id=ID, follow=False).url == person.get_absolute_url()
    assert tables_with(ID) == {"Admission"}

    client.post(f"/take-part/{person.pk}/withdraw/")
    assert (tables_with(ID), baseline.participants.get().admission) == (set(), None)
    assert "already been used" in Client().get(entry, {"id": ID}).text
    remove_baseline(baseline=baseline, by=None)
    assert (Admission.objects.count(), Client().get(entry).status_code) == (0, 404)


def test_no_bundle_and_no_log_holds_the_id(baseline, entry, civi, tmp_path, caplog, monkeypatch):
    client = join(entry).client
    finish(baseline.participants.get(), client)
    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        written = b"".join(map(bundle.read, bundle.namelist())).decode()
    assert baseline.participants.get().code in written and ID not in written

    monkeypatch.setattr("civi.recruitment.check_admissible", lambda *_: 1 / 0)
    assert Client(raise_request_exception=False).get(entry, {"PROLIFIC_PID": ID}).status_code == 500
    assert entry in caplog.text and ID not in caplog.text


@pytest.mark.one_database
@pytest.mark.django_db(transaction=True)
def test_a_withdrawn_id_stays_barred_where_a_backup_is_restored(baseline, entry, settings, tmp_path):
    withdraw(participant=admit(baseline=baseline, platform_id=ID, version=1)[0])
    back_up(backup := tmp_path / "backup.sqlite3")
    assert ID.encode() not in backup.read_bytes()
    remove_baseline(baseline=baseline, by=None)
    settings.SECRET_KEY = "another installation's"
    restore(backup, replace=True)
    assert [Client().get(entry, {"id": one}).status_code for one in (ID, "someone")] == [409, 200]


def test_the_payment_list_keeps_ids_as_text_and_names_no_participant(baseline, entry, desk):
    set_attention_items(baseline=baseline, number=2, by=None)
    client = join(entry, "5e12345").client
    finish(baseline.participants.get(), client, attentive=False)
    join(entry, "001234567890123456789012")
    sheet = openpyxl.load_workbook(io.BytesIO(desk.get(baseline.url("payments")).content)).active
    assert [(row[0], row[1], row[4], row[5]) for row in list(sheet.values)[1:]] == [
        ("001234567890123456789012", "unfinished", 0, 0),
        ("5e12345", "finished", 2, 2),
    ]
    text = desk.get(baseline.url("payments"), {"format": "csv"}).text
    assert len(list(csv.reader(io.StringIO(text)))) == 3
    assert not any(person.code in text or person.pseudonym in text for person in baseline.participants.all())


def test_a_researcher_makes_the_link_and_it_keeps_its_address(baseline, desk):
    form = form_with(desk.get(baseline.url("paid")), "Make the entry link")
    assert "Give a completion code" in form.send(places=5).text
    assert "Enter a valid URL" in form.send(places=5, completion_url="javascript:alert(1)").text
    assert "another code, C1ABC" in form.send(places=5, completion_url=DONE, completion_code="OTHER").text
    made = form.send(places=5, completion_url=DONE)
    assert "changed while you had the page open" in form.send(places=6, completion_code="X").text
    changed = form_with(made, "Save").send(places=7)
    first, second = (BeautifulSoup(page.text, "lxml").select_one("#entry-link")["value"] for page in (made, changed))
    assert first == second and first.endswith("/?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    assert "0 of 7" in changed.text


def people_in_methods(baseline):
    return dict(methods(baseline.study, Scope(baseline.release, {})))["Human baseline"]


def test_attention_items_are_shown_as_failed_and_change_no_score(baseline, entry, desk):
    form_with(desk.get(baseline.url("paid")), "Save the number").send(attention_items=3)
    for name, attentive in [("careful", True), ("careless", False)]:
        client = join(entry, name).client
        finish(person := baseline.participants.latest("pk"), client, attentive=attentive)
    assert (len(person.order), person.order[0] > 0) == (9, True)
    summary = summarise(baseline)
    assert (summary.participants, summary.mean, [len(own) for own in summary.answers.values()]) == (2, 1, [6, 6])
    assert len(list(export_rows(baseline.study, baseline.release, None))) == 12
    assert desk.get(baseline.url("participants")).text.count("Failed attention") == 1
    assert "failed 3 of the 3" in desk.get(person.get_absolute_url()).text
    assert "count 1 person who failed" in " ".join(desk.get(baseline.url("results")).text.split())
    close_baseline(baseline=baseline, by=None)
    assert "6 of 6" in client.get(f"/take-part/{person.pk}/").text
    assert people_in_methods(baseline).endswith(
        "2 came from a paid platform. 2 had attention items, and 1 failed at least one."
    )
    withdraw(participant=person)
    assert AttentionResponse.objects.count() == 3
    assert people_in_methods(baseline).endswith("and 0 failed at least one. Not counted: 1 withdrawn.")


def test_an_attention_item_has_a_questions_markup_and_needs_an_answer(baseline, entry):
    set_attention_items(baseline=baseline, number=1, by=None)
    client, person = join(entry).client, baseline.participants.get()
    base, shapes = f"/take-part/{person.pk}/", set()
    client.post(f"{base}practice/")
    for position, asked in enumerate(person.order, 1):
        choices = BeautifulSoup(client.get(f"{base}{position}/").text, "lxml").fieldset
        shapes.add(str([(tag.name, tag.attrs) for tag in choices.find_all()]))
        client.post(f"{base}{position}/", {"letters": ["C"] * (asked > 0)})
    assert len(shapes) == 1
    assert "1 question has no answer" in client.post(f"{base}review/").text
