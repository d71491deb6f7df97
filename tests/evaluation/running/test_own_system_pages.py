from playwright.sync_api import expect

from evaluation.models import Run
from tests import factories
from tests.browser import assert_accessible, background_work
from tests.evaluation.running.scenes import RIGHT, WRONG
from tests.standins.systems import JsonApi


def test_a_form_cannot_name_code_or_an_address(study, release, researcher, llm, exa):
    client, url = factories.client_for(researcher), study.url("running:new")
    shown = {field.name: field.value() for field in client.get(url).context["form"] if field.value() is not None}
    client.post(url, shown | {"models": f"json:dumps {llm.url}", "agent": llm.url})
    assert list(Run.objects.values_list("agent", flat=True)) == [None, None]


def test_a_researcher_runs_a_named_system_and_is_told_of_reused_answers(
    study, release, researcher, open_page, settings, llm
):
    page = open_page(researcher)
    with JsonApi(lambda request: {"reply": RIGHT if request.body["source"] else WRONG}) as bot, background_work():
        settings.AGENTS = {"city-bot": bot.url}
        page.goto(study.url("running:new"))
        page.get_by_role("checkbox", name="city-bot").check()
        page.get_by_label("Label").fill("May")
        page.get_by_label("Diagnose the failures").check()
        page.get_by_role("button", name="Test with one question").click()
        expect(page.get_by_text("It does not report its searches")).to_be_visible()
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("row", name="city-bot").get_by_role("cell").nth(6)).to_have_text(
            "6 of 6", timeout=15_000
        )
    page.get_by_role("link", name="city-bot").click()
    expect(page.get_by_text("did not report whether it searched")).to_be_visible()
    assert bot.url not in page.content()
    page.get_by_role("link", name="New run like this").click()
    expect(page.get_by_text("Nothing is asked again")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Label").fill("June")
    expect(page.get_by_text("Nothing is asked again")).to_be_hidden()
