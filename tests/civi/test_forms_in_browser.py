"""Forms as people really use them: double clicks, reloads, Back, and a narrow window."""

from playwright.sync_api import expect

from civi import registry
from evaluation.baseline.arranging import create_baseline
from tests import factories
from tests.browser import assert_accessible


def open_baseline():
    lead = factories.make_member(factories.make_study(), "lead")
    return lead, create_baseline(release=factories.make_release(lead.study, per_level=1), name="Pilot", size=3, by=lead)


def test_without_scripts_a_double_click_and_a_reload_keep_the_links(open_page):
    lead, baseline = open_baseline()
    page = open_page(lead, java_script_enabled=False)
    page.goto(baseline.get_absolute_url())
    page.get_by_role("button", name="Make links").dblclick()
    link = page.get_by_label("P1", exact=True).input_value()
    page.reload()
    expect(page.get_by_text("had already been sent")).to_be_visible()
    expect(page.get_by_label("P1", exact=True)).to_have_value(link)
    assert baseline.participants.count() == 5


def test_a_preview_keeps_unsaved_text_and_a_failure_covers_no_button(open_page):
    lead, baseline = open_baseline()
    page = open_page(lead, viewport={"width": 390, "height": 800})
    page.goto(baseline.url("briefing"))
    page.locator("#id_consent").fill("My draft")
    with page.context.expect_page() as preview:
        page.get_by_role("button", name="Preview as a participant").click()
    expect(preview.value.get_by_text("My draft")).to_be_visible()
    expect(page.locator("#id_consent")).to_have_value("My draft")

    for scrolled in (0, 10_000):
        page.evaluate("y => scrollTo(0, y)", scrolled)
        page.evaluate("civi.announce('The server cannot be reached. What is on this page is kept.', {failed: true})")
        status = page.locator("#status").bounding_box()
        assert status["y"] == 0
        for name in ["Save", "Save and preview"] if scrolled else ["Sign out"]:
            assert page.get_by_role("button", name=name, exact=True).bounding_box()["y"] >= status["height"]
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.get_by_text("New participants will see version 2")).to_be_visible()
    page.goto(baseline.url("settings"))
    assert_accessible(page)


def test_the_demo_loads_beside_a_study_of_its_name_and_says_that_it_is_busy(open_page, monkeypatch):
    monkeypatch.setattr(registry, "demo_parts", [])  # The cases take seconds, and have their own test.
    lead = factories.make_member(factories.make_study("Demo study"), "lead")
    page = open_page(lead)
    page.goto("/")
    busy = page.get_by_role("button", name="Load the demo").evaluate("button => (button.click(), button.textContent)")
    assert busy == "Loading the demo…"
    expect(page.get_by_role("heading", name="Demo study 2")).to_be_visible(timeout=60_000)
