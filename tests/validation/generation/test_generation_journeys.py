from playwright.sync_api import expect

from curation.extraction import from_text
from curation.snapshots import store_snapshot
from tests.browser import assert_accessible, background_work
from tests.factories import QUOTE, TEXT, make_member, make_page, make_question, make_study, make_verdict
from tests.standins.services import script
from tests.validation.generation.outputs import item, questions
from validation.releases.freezing import freeze_release


def test_from_an_estimate_to_the_reason_a_question_was_dropped(open_page, llm):
    study = make_study()
    source, _ = make_page(study), make_page(study, level="state")
    llm.respond = script(questions(item(), item("zone", quotes=["Zones are <b>blue</b>"])))
    page = open_page(make_member(study, "researcher"))
    page.goto(study.url("home"))
    page.get_by_role("link", name="See the cost").click()
    page.get_by_label("Model", exact=True).fill("vendor/model")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="2 pages with vendor/model")).to_be_visible()
    page.get_by_label("Pages", exact=True).select_option(str(source.cell_id))
    expect(page.get_by_role("button", name="Start generating")).to_have_count(0)
    page.get_by_role("button", name="Estimate the cost").click()
    page.get_by_label("Spending cap").fill("5")
    assert_accessible(page)
    with background_work():
        page.get_by_role("button", name="Start generating").click()
        expect(page.get_by_text("Finished", exact=True)).to_be_visible(timeout=15_000)
    page.get_by_role("link", name="See the results").click()
    expect(page.get_by_role("heading", name="0 of 2 questions accepted")).to_be_visible()
    page.get_by_role("link", name="Failed the quote check").click()
    expect(page.get_by_text("not on the page: “Zones are <b>blue</b>”")).to_be_visible()
    assert study.jobs.get().max_cost == 5


def test_a_stale_question_is_repaired_from_the_new_text_and_released_again(open_page):
    study = make_study(divisions=["04"], countries=["Canada"])
    source = make_page(study)
    stale = make_question(source, validated_elsewhere=True)
    freeze_release(study=study, name="v1", by=None)
    store_snapshot(page=source, extracted=from_text(TEXT.replace("$50", "$75")), method="text")
    page = open_page(make_member(study, "lead"))
    page.goto(study.url("releases:sources"))
    page.get_by_role("link", name=stale.stem).click()
    expect(page.locator("ins")).to_have_text("$75")
    expect(page.locator("mark")).to_have_text(QUOTE)
    assert_accessible(page)
    page.keyboard.press("r")
    page.get_by_label("C is correct").uncheck()
    page.get_by_label("D is correct").check()
    page.get_by_role("button", name="Save as revision 2").click()
    expect(page.get_by_role("alert")).to_be_focused()
    expect(page.get_by_label("D is correct")).to_be_checked()
    assert_accessible(page)
    page.get_by_label("Supporting quotes").clear()
    page.locator(".source").get_by_text("The permit costs $75").click(click_count=3)
    page.get_by_role("button", name="Add the text selected").click()
    page.get_by_role("button", name="Save as revision 2").click()
    expect(page.locator("mark")).to_have_text(QUOTE.replace("$50", "$75"))

    for _ in range(2):
        make_verdict(study.questions.get(revision=2, answer="DH"), make_member(study, "validator"))
    page.goto(study.url("releases:list"))
    page.get_by_label("Name").fill("v2")
    page.get_by_role("button", name="Freeze 1 question").click()
    page.get_by_label("Compare with").select_option(label="v1")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("row", name=stale.stem)).to_contain_text("Revised")
