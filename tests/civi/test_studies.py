import pytest
from django.core.management import CommandError
from django.test import Client

from civi.audit import record
from civi.errors import Refused
from civi.members import add_member, set_roles
from civi.models import Study
from civi.strata import parse_division, parse_level
from civi.studies import change_study, create_study, find_study
from tests import factories
from tests.factories import client_for, make_member, make_study

TARGETS = {"pages_per_cell": 16, "pool_factor": 4, "min_questions": 3, "max_questions": 10}


def test_the_preset_is_the_papers_grid(lead):
    client = client_for(lead)
    form = client.get("/new-study/").context["form"]
    client.post("/new-study/", {field.name: field.value() for field in form} | {"name": "Paper"})
    study = Study.objects.get(name="Paper")
    assert (study.cells.count(), study.pages_per_cell, study.pool_target) == (36, 16, 64)


def test_any_divisions_and_countries_make_a_grid(lead):
    fields = {"name": "日本 2027", "divisions": ["09"], "countries": "日本\r\n\r\nusa\r\nUnited States"}
    response = client_for(lead).post("/new-study/", TARGETS | fields, follow=True)
    study = response.context["study"]
    assert (study.countries, study.cells.count()) == (["Japan", "United States"], 6)


def test_a_cell_with_work_cannot_leave_the_grid(study, lead):
    factories.make_page(study, division="04")
    client, fields = client_for(lead), TARGETS | {"name": study.name, "countries": "Canada"}
    assert "holds work" in client.post(study.url("settings"), fields | {"divisions": ["03"]}).text
    assert study.cells.count() == 36
    client.post(study.url("settings"), fields | {"divisions": ["04"]})
    assert study.cells.count() == 3


def test_only_a_lead_starts_a_study(study):
    assert client_for(make_member(study, "researcher")).get("/new-study/").status_code == 403


def test_a_study_keeps_a_lead_and_a_member_without_roles_loses_access(study, lead):
    with pytest.raises(Refused, match="only lead"):
        set_roles(member=lead, roles=["curator"], by=lead)
    curator = make_member(study, "curator")
    client_for(lead).post(study.url("member", curator.pk), {"unused": ""})
    assert client_for(curator).get(study.get_absolute_url()).status_code == 404
    assert study.events.latest("pk").summary == f"Removed {curator.name} from the study"


def test_commands_find_the_only_study_or_ask(study, civi):
    assert find_study(None) == find_study(study.name.upper()) == study
    make_study("Second")
    with pytest.raises(CommandError, match=r"Say which study.*Second"):
        civi("report")


def test_the_audit_log_hides_private_events_from_others(study, lead):
    record(study, make_member(study, "validator"), "test", "A blind matter", private=True)
    record(study, None, "test", "A public matter")
    page = client_for(lead).get(study.url("audit"), {"q": "matter", "page": "x", "by": "x"}).text
    assert ("A public matter" in page, "A blind matter" in page) == (True, False)


def test_only_in_the_demo_can_a_lead_act_as_another(study, lead):
    absent = add_member(study=study, name="Absent", roles=["validator"])
    client = client_for(lead)
    assert client.post(study.url("view-as"), {"member": absent.pk}).status_code == 403
    Study.objects.update(is_demo=True)
    client.post(study.url("view-as"), {"member": make_member(study, "validator").pk})
    assert client.get(study.get_absolute_url()).context["member"] == lead
    client.post(study.url("view-as"), {"member": absent.pk})
    assert client.get(study.get_absolute_url()).context["member"] == absent
    assert client.get(study.url("members")).status_code == 403


def test_an_expired_sign_in_keeps_what_was_typed(study):
    response = Client().post(study.url("settings"), {"countries": "An hour of typing"})
    assert response.status_code == 401
    assert 'value="An hour of typing"' in response.text
    assert Client().get(study.url("jobs"), headers={"HX-Request": "true"}).status_code == 401


@pytest.mark.parametrize(
    ("typed", "code"),
    [("03", "03"), ("3", "03"), ("7.0", "07"), ("10", "10"), ("03 — Public Order & Safety", "03"), ("HEALTH", "07")],
)
def test_divisions_are_read_as_people_type_them(typed, code):
    assert parse_division(typed) == code


@pytest.mark.parametrize("typed", ["", "11", "0", "7.2", "03 Health", "Sport"])
def test_anything_else_is_no_division(typed):
    with pytest.raises(Refused):
        parse_division(typed)


def test_levels_are_read_as_people_type_them():
    assert [parse_level(typed) for typed in ("Federal", "State/Provincial", "MUNICIPAL")] == [
        "federal",
        "state",
        "local",
    ]
    assert {parse_level(typed) for typed in ("County council", "Landkreis", "Stadt", "ville")} == {"local"}
    assert parse_level("Comunidad autónoma") == "state"
    with pytest.raises(Refused):
        parse_level("state/local")


def test_no_two_studies_share_a_name_whichever_was_renamed(db):
    first, second = create_study(name="First"), create_study(name="Second")
    change_study(study=first, name="Renamed", by=None)
    for name in ("first", "renamed"):
        with pytest.raises(Refused, match="already a study"):
            change_study(study=second, name=name, by=None)
        with pytest.raises(Refused, match="already a study"):
            create_study(name=name)
    change_study(study=first, name="First", by=None)
