import logging
import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client
from django.utils import timezone

from civi import accounts
from civi.errors import Refused
from civi.logs import Formatter
from civi.members import add_member, set_roles
from civi.models import Link, Person
from tests.factories import PASSWORD, client_for, make_member, make_study

NEWCOMER = {"name": "New Comer", "username": " Newcomer", "password": "a long enough phrase"}


def sign_in(username, password):
    return Client().post("/sign-in/", {"username": username, "password": password})


def link_in(response):
    return re.search(r"/link/[\w-]+/", response.text)[0]


def test_the_set_up_link_makes_the_first_lead_of_every_study_once(study, client):
    stale, link = accounts.setup_link(), accounts.setup_link()
    assert client.get(stale).status_code == 410
    assert client.post(link, NEWCOMER).status_code == 302
    assert study.members.get().roles == ["lead"]
    assert Client().post(link, NEWCOMER | {"username": "second"}).status_code == 410
    assert accounts.setup_link() is None
    assert make_study().members.get().person.username == "newcomer"


def test_an_invitation_gives_its_roles_once_and_is_stored_only_as_a_hash(study, lead, client):
    link = link_in(client_for(lead).post(study.url("members"), {"roles": ["curator", "validator"]}))
    assert link.split("/")[2] not in str(list(Link.objects.values()))
    assert client.post(link, NEWCOMER).url == study.get_absolute_url()
    assert study.members.get(person__username="newcomer").roles == ["curator", "validator"]
    assert Client().get(link).status_code == 410
    assert sign_in("NEWCOMER", NEWCOMER["password"]).status_code == 302


def test_someone_with_an_account_joins_with_it(study, lead):
    outsider = make_member(make_study(), "curator")
    link, client = accounts.invite(by=lead, roles=["researcher"]), client_for(outsider)
    assert client.get(link).status_code == 200
    assert client.get(study.get_absolute_url()).status_code == 404
    client.post(link)
    assert client.get(study.get_absolute_url()).status_code == 200


@pytest.mark.parametrize(
    ("change", "cause"), [({"password": "short"}, "too short"), ({"username": "TAKEN"}, "is taken")]
)
def test_a_refused_account_leaves_the_invitation_open(lead, client, change, cause):
    accounts.create_person(username="taken", name="Taken", password=PASSWORD)
    link = accounts.invite(by=lead, roles=["curator"])
    response = client.post(link, NEWCOMER | change)
    assert cause in response.text
    assert "New Comer" in response.text
    assert client.post(link, NEWCOMER).status_code == 302


def test_an_invitation_ends_when_it_expires_is_revoked_or_its_lead_leaves(study, lead, client):
    expired, revoked, orphaned = (accounts.invite(by=lead, roles=["lead"], note=note) for note in "abc")
    Link.objects.filter(note="a").update(expires_at=timezone.now() - timedelta(seconds=1))
    client_for(lead).post(study.url("invitation-revoke", Link.objects.get(note="b").pk))
    set_roles(member=lead, roles=[], by=make_member(study, "lead"))
    assert [client.post(link, NEWCOMER).status_code for link in (expired, revoked)] == [410, 410]
    assert "no longer leads" in client.post(orphaned, NEWCOMER).text
    assert not Person.objects.filter(username="newcomer").exists()


def test_a_reset_link_sets_a_password_lifts_a_lockout_and_ends_old_sessions(study, lead, client):
    curator = make_member(study, "curator")
    username, old_session = curator.person.username, client_for(curator)
    statuses = [sign_in(username.upper() if n % 2 else username, "wrong").status_code for n in range(10)]
    assert statuses == [200] * 9 + [429]
    assert sign_in(username, PASSWORD).status_code == 429
    assert sign_in(lead.person.username, PASSWORD).status_code == 302

    link = link_in(client_for(lead).post(study.url("member-reset", curator.pk)))
    client.post(link, {"password": "another long phrase"})
    assert sign_in(username, "another long phrase").status_code == 302
    assert old_session.get(study.get_absolute_url()).status_code == 302
    assert study.events.get(action="member.reset").actor == lead


def test_a_lead_cannot_take_over_an_account_that_reaches_another_study(study, lead, client, civi):
    curator = make_member(study, "curator")
    made_earlier = accounts.reset_link(person=curator.person, by=lead)
    add_member(study=make_study(), person=curator.person, roles=["validator"])
    with pytest.raises(Refused, match="reaches beyond"):
        accounts.reset_link(person=curator.person, by=lead)
    assert "may no longer" in client.post(made_earlier, {"password": "another long phrase"}).text
    assert "/link/" in civi("reset-link", curator.person.username)


def test_a_links_secret_stays_out_of_the_log():
    record = logging.makeLogRecord({"msg": "Internal Server Error: %s", "args": ("/link/s3cr-et_X/",)})
    assert Formatter().format(record) == "Internal Server Error: /link/…/"


@pytest.mark.parametrize(("address", "warned"), [("http://127.0.0.1:8000", True), ("http://civi.example", False)])
def test_a_link_that_nobody_else_could_open_says_so(study, lead, settings, address, warned):
    settings.PUBLIC_URL = address
    shown = client_for(lead).post(study.url("members"), {"roles": "curator"}).text
    assert ("works only on this computer" in shown) == warned


def test_a_new_password_ends_a_reset_link_and_every_reset_is_in_the_audit_log(study, lead, civi):
    curator, new = make_member(study, "curator"), "another long phrase"
    link, client = accounts.reset_link(person=curator.person, by=lead), client_for(curator)
    client.post("/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert Client().get(link).status_code == 410
    assert client.get(study.get_absolute_url()).status_code == 200
    set_roles(member=curator, roles=[], by=lead)
    Client().post(re.search(r"/link/.*", civi("reset-link", curator.person.username))[0], {"password": new})
    events = study.events.filter(action__in=["member.reset", "member.password"]).order_by("pk")
    assert [event.actor for event in events] == [lead, curator, None, curator]


@pytest.mark.parametrize("kept", [[], ["curator"]])
def test_an_older_invitation_does_not_give_back_a_role_that_was_taken_away(study, lead, kept):
    member = make_member(study, "curator", "researcher")
    spare = accounts.invite(by=lead, roles=["researcher"])
    set_roles(member=member, roles=kept, by=lead)
    assert "made before a lead took your role away" in client_for(member).post(spare).text
    assert study.members.get(pk=member.pk).roles == kept
    client_for(member).post(accounts.invite(by=lead, roles=["researcher"]))
    assert study.members.get(pk=member.pk).is_researcher


def test_removing_someone_revokes_the_other_invitations_that_were_for_them(study, lead, client):
    used, spare, anothers = (accounts.invite(by=lead, roles=["curator"], note=note) for note in ["Sam", "sam", "Kim"])
    client.post(used, NEWCOMER)
    set_roles(member=study.members.get(name="New Comer"), roles=[], by=lead)
    assert [Client().get(link).status_code for link in (spare, anothers)] == [410, 200]


def test_tries_during_a_lockout_do_not_lengthen_it(lead):
    def wait(minutes):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))

    for _ in range(10):
        sign_in(lead.person.username, "wrong")
    wait(10)
    assert [sign_in(lead.person.username, password).status_code for password in ("wrong", PASSWORD)] == [429, 429]
    wait(6)
    assert sign_in(lead.person.username, PASSWORD).status_code == 302
