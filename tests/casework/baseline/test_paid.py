"""The entry link and the languages, on a baseline of cases."""

import pytest
from django.test import Client
from django.utils import translation

from casework.desk._answers import Reading
from casework.desk.numbers import Ambiguous, read_number
from casework.models import CaseBaseline, Draft
from tests import factories
from tests.casework.desk.office import SCHEMA, office_packet, open_baseline
from tests.forms import form_with


def test_a_paid_participant_works_a_case_in_french_and_gets_the_code(db):
    study = factories.make_study(benchmarks=["cases"])
    baseline, _ = open_baseline(study, [office_packet()])
    staff = factories.client_for(factories.make_member(study, "researcher"))
    form_with(staff.get(baseline.url("paid")), "Make the entry link").send(places=1, completion_code="C1ABC")
    baseline.refresh_from_db()
    entry, client = f"/take-part/cases/join/{baseline.entry_link.slug}/", Client(headers={"Accept-Language": "fr"})
    page = client.get(entry, {"PROLIFIC_PID": "abc123"})
    assert "Vous recevrez 1 dossier." in page.text
    assert "Conservez votre lien" in form_with(page, "Accepter").send(agreed="on").text
    assert "All places" in Client().get(entry).text

    base = f"/take-part/cases/{baseline.participants.latest('pk').pk}/"
    assert "Vérifier et remettre" in client.get(f"{base}1/").text
    assert "Pièce jointe: credit.txt" in client.get(f"{base}1/", {"record": 1}).json()["html"]
    assert "C1ABC" not in client.get(base).text
    desk = f"{base}1/?draft={Draft.objects.get().pk}"
    assert client.post(desk, {"action": "check"}).json()["obstacles"][0]["text"] == "Faites un choix."
    client.post(desk, {"action": "give-up"})
    assert "C1ABC" in client.get(base).text
    assert "abc123,finished" in staff.get(baseline.url("payments"), {"format": "csv"}).text


def test_the_information_describes_the_kind_of_case():
    office, analysis = (CaseBaseline(kind=kind, cases_each=2).default_information() for kind in ("office", "analysis"))
    assert "government office" in office and "government office" not in analysis and "city’s data" in analysis


@pytest.mark.parametrize("typed", ["1.250", "1,250", "1,250 €"])
def test_a_number_that_two_languages_read_differently_is_asked_about(typed):
    with translation.override("de"), pytest.raises(Ambiguous, match="1250 oder 1,25"):
        read_number(typed)


def test_the_format_check_speaks_the_participants_language():
    fields = {"/decision": '"\\"pay\\""', "/amount": '"1"', "/due": '"14.03.2026"', "/lines": '[{"dollars": "-1"}]'}
    with translation.override("de"):
        reading = Reading(SCHEMA, fields)
        assert [(one.label, one.text) for one in reading.obstacles()] == [
            ("Lines, Zeile 1, Dollars", "Der Wert muss mindestens 0 sein.")
        ]
        assert reading.notes[0].text == "Gelesen als 14. März 2026"
