"""A form that is sent again does nothing, and shows what it showed the first time."""

import copy
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.db.models import F
from django.test import Client

from civi import accounts
from civi.models import Link, Person, SentForm
from tests.factories import OPTIONS, QUOTE, client_for, make_member, make_page
from tests.forms import form_with

NEWCOMER = {"name": "New Comer", "username": "newcomer", "password": "a long enough phrase"}


def link_in(response):
    return re.search(r"/link/([\w-]+)/", response.text)


@pytest.fixture
def reset(study, lead):
    return form_with(client_for(lead).get(study.url("member", make_member(study, "curator").pk)), "Make a reset")


def test_a_reload_shows_the_same_link_which_still_works_and_is_not_stored_in_the_clear(reset):
    first, again = reset.send(), reset.send()
    assert link_in(first)[0] == link_in(again)[0]
    assert "already been sent" in again.text and "already been sent" not in first.text
    assert Client().get(link_in(first)[0]).status_code == 200
    stored = str(list(SentForm.objects.values()))
    assert link_in(first)[1] not in stored and reset.data["form_key"][0] not in stored
    assert link_in(form_with(again, "Make a reset").send())[0] != link_in(first)[0]


def test_a_script_without_a_key_acts_every_time(reset):
    del reset.data["form_key"]
    assert link_in(reset.send())[0] != link_in(reset.send())[0]


@pytest.mark.parametrize("later", ["signed out", "another browser", "two days"])
def test_a_repeat_that_may_not_see_the_reply_still_does_nothing(study, lead, reset, later):
    reset.send()
    if later == "signed out":
        reset.client.post("/sign-out/")
    elif later == "another browser":
        reset.client = client_for(lead)
    else:
        SentForm.objects.update(sent_at=F("sent_at") - timedelta(days=2))
        form_with(reset.client.get(study.url("settings")), "Save settings").send()
    again = reset.send()
    assert again.status_code == 409 and not link_in(again)
    assert Link.objects.get().used_at is None
    assert bool(link_in(form_with(again, "Send it again").send())) == (later != "signed out")


def test_other_contents_or_other_files_are_another_submission(study, lead):
    client = client_for(lead)
    invite = form_with(client.get(study.url("members")), "Make an invitation")
    assert len({link_in(invite.send(roles="curator", note=note))[0] for note in "aba"}) == 2
    upload = form_with(client.get(study.url("files:home")), "Preview")
    files = [SimpleUploadedFile("a.csv", f"url\nhttps://a.example/{path}\n".encode()) for path in "aba"]
    first, other, again = (upload.send(uploads=file, follow=False).url for file in files)
    assert first == again != other


def test_a_refused_form_can_be_sent_again_once_the_obstacle_is_gone(lead, client):
    taken = accounts.create_person(username="newcomer", name="First", password="")
    form = form_with(client.get(accounts.invite(by=lead, roles=["curator"])), "Create")
    assert "is taken" in form.send(**NEWCOMER).text
    taken.delete()
    assert form.send(**NEWCOMER, follow=False).status_code == 302


def test_a_lost_reply_is_given_again_with_its_message(study, lead):
    form = form_with(client_for(lead).get(study.url("settings")), "Save settings")
    cookies = copy.deepcopy(form.client.cookies)
    form.send(pages_per_cell=5, follow=False)
    form.client.cookies = cookies
    assert form.send(pages_per_cell=5).text.count("Settings saved.") == 1


@pytest.mark.django_db(transaction=True)
def test_simultaneous_requests_make_one_account_and_both_are_signed_in(study, lead):
    form = form_with(Client(enforce_csrf_checks=True).get(accounts.invite(by=lead, roles=["curator"])), "Create")

    def click(_):
        client = Client(enforce_csrf_checks=True)
        client.cookies = copy.deepcopy(form.client.cookies)
        try:
            return replace(form, client=client).send(**NEWCOMER).request["PATH_INFO"]
        finally:
            connections.close_all()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(click, range(3))) == [study.get_absolute_url()] * 3
    assert Person.objects.filter(username="newcomer").count() == 1


def test_a_question_written_by_hand_and_sent_twice_is_no_duplicate_of_itself(study, lead):
    form = form_with(client_for(lead).get(study.url("generation:write", make_page(study).pk)), "Save")
    options = {f"option_{letter}": text for letter, text in zip("ABCDEFGH", OPTIONS, strict=True)}
    typed = {"stem": "What does a permit cost? (Select all that apply)", "answer": "C", "quotes": QUOTE, **options}
    first, again = form.send(**typed), form.send(**typed)
    assert again.redirect_chain == first.redirect_chain and "Question saved" in again.text
    assert study.questions.count() == 1
