"""A session in French, German or Spanish."""

import pytest
from django.db import connection
from django.test import Client
from playwright.sync_api import expect

from civi import frozen
from civi.recruitment import set_entry_link
from evaluation.baseline.arranging import create_baseline, set_attention_items
from tests.browser import assert_accessible
from tests.forms import form_with
from validation.models import Question


def browser_in(languages):
    return Client(headers={"Accept-Language": languages})


def reword(release, language, **fields):
    connection.check_constraints()
    frozen.drop_triggers()
    release.items.update(language=language)
    Question.objects.update(**fields)
    frozen.create_triggers()


@pytest.mark.parametrize(
    ("asked", "language", "consent", "practice"),
    [
        ("fr-CA,en;q=0.5", "fr", "J’ai lu les informations", "Mercredi"),
        ("ja,de;q=0.8,en;q=0.2", "de", "Ich habe die obigen", "Mittwoch"),
        ("es", "es", "He leído la información", "Miércoles"),
        ("ja", "en", "I have read the information", "Wednesday"),
    ],
)
def test_consent_is_recorded_with_its_language_which_the_session_keeps(
    invite, device, asked, language, consent, practice
):
    person, token = invite()
    client = device(token, browser_in(asked))
    page = client.get(client.base, follow=True)
    assert f'<html lang="{language}">' in page.text and consent in page.text
    assert ('class="muted small translated"' in page.text) == (language != "en")
    form_with(page, "").send(agreed="on")
    person.refresh_from_db()
    assert person.language == language
    elsewhere = device(token, browser_in("en"))
    assert practice.lower() in elsewhere.get(elsewhere.base, follow=True).text.lower()
    assert consent in elsewhere.get(f"{elsewhere.base}information/").text


def test_a_text_of_ones_own_is_not_offered_beside_the_built_in_translations(release, invite, device):
    own = create_baseline(release=release, name="Own", size=2, information="Ours.", by=None)
    client = device(invite(to=own)[1], browser_in("fr"))
    page = client.get(f"{client.base}consent/?language=fr").text
    assert '<html lang="en">' in page and "Ours." in page and "Français" not in page


def test_a_researcher_words_each_language_and_is_told_of_those_left_behind(baseline, desk, invite, device):
    form_with(desk.get(baseline.url("briefing")), "Save").send()
    assert baseline.briefings.count() == 1
    form = form_with(desk.get(baseline.url("briefing")), "Save")
    assert "Choose at least one" in form.send(languages=[]).text
    assert "Consent statement in French: This field is required" in form.send(consent_fr="").text
    assert "did not change in German." in form.send(languages=["fr", "de"], consent_fr="Je consens.").text
    client = device(invite()[1], browser_in("en"))
    assert "Je consens." in client.get(client.base, follow=True).text
    assert "Bevor Sie beginnen" in desk.get(baseline.url("preview"), {"language": "de"}).text
    assert "Übungsfrage" in desk.get(baseline.url("preview") + "practice/").text


def test_staff_screens_stay_english_and_a_participants_error_pages_do_not(baseline, desk):
    desk.defaults["HTTP_ACCEPT_LANGUAGE"] = "de"
    assert "Diese Seite gibt es nicht" in desk.get("/take-part/nowhere/").text
    assert "There is no such page" in desk.get("/nowhere/").text
    assert "Before you start" in desk.get(baseline.url("preview")).text
    page = desk.post(baseline.url("participants"), {"pseudonyms": ""}).text
    assert '<html lang="en">' in page and "This field is required" in page and 'id="translations"' not in page


def test_an_attention_item_is_in_the_language_of_the_questions(baseline, release, sit, device):
    reword(release, "es-MX")
    set_attention_items(baseline=baseline, number=1, by=None)
    person = sit("P1", [])
    client = device(person.token)
    page = client.get(f"{client.base}{person.order.index(min(person.order)) + 1}/").text
    assert "prueba de atención" in page and 'lang="es-MX"' in page and '<html lang="en">' in page


@pytest.mark.django_db(transaction=True)
def test_a_paid_session_on_a_phone_in_german_with_questions_in_arabic(release, open_page, site):
    reword(release, "ar", stem="كم تبلغ رسوم التصريح (2026)؟", options=[f"{n}0 درهمًا." for n in range(1, 9)])
    baseline = create_baseline(release=release, name="Phone", size=1, by=None)
    link = set_entry_link(baseline=baseline, places=1, completion_url=f"{site}/take-part/?cc=C1", by=None)
    page = open_page(locale="fr-FR", viewport={"width": 360, "height": 740}, has_touch=True)

    def press(name, role="button"):
        page.get_by_role(role, name=name).wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_role(role, name=name).click()

    page.goto(f"/take-part/join/{link.slug}/?PROLIFIC_PID=abc123")
    press("Accepter et continuer")
    expect(page.get_by_role("alert")).to_contain_text("Cochez la case")
    assert_accessible(page)
    press("Deutsch", "link")
    page.get_by_label("Ich habe die obigen").check()
    press("Zustimmen und weiter")
    press("Weiter", "link")
    press("Mit den Fragen beginnen")
    expect(page.locator(".stem")).to_have_css("direction", "rtl")
    expect(page.locator(".stem")).to_have_attribute("lang", "ar")
    page.wait_for_load_state()
    page.context.set_offline(True)
    page.get_by_label("30 درهمًا").check()
    expect(page.locator("#status")).to_contain_text("Noch nicht gespeichert. Keine Verbindung")
    expect(page.locator("#outbox")).to_contain_text("Ihre Antwort auf Frage 1 ist noch nicht gesendet.")
    page.context.set_offline(False)
    press("Übersicht")
    press("Abschließen")
    expect(page.get_by_role("link", name="Zurück zur Plattform")).to_be_visible()
    page.wait_for_url("**/?cc=C1")
    person = baseline.participants.get()
    assert (person.language, person.status, person.admission.platform_id) == ("de", "finished", "abc123")
