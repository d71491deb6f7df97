"""From a ranking to the evidence, and back out to decisions and files, in a real browser."""

import pytest
from playwright.sync_api import expect

from evaluation.models import Answer
from tests.browser import assert_accessible
from tests.evaluation.dashboards.conftest import AWKWARD
from tests.factories import QUOTE
from tests.made_up_answers import make_run
from tests.standins import services

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture
def grounding_failure(release, civi, llm, exa):
    """The model finds the first question's page, among others, and is right only when given the source."""
    gold = release.questions.earliest("pk").page.url

    def respond(request):
        if request.may_search and not request.tool_replies:
            return services.searches("<i>permit</i> price")
        if request.tool_replies and "number 0?" in request.prompt:
            return services.reply("<script>alert(1)</script> See https://forum.example/x.\nAnswer: A, C")
        return services.reply("Answer: C, H")

    llm.respond = respond
    exa.respond = lambda _: services.results(
        services.page("https://forum.example/x", title="<b>Forum</b>", text="Somebody <u>said</u> $10."),
        services.page(f"{gold}?utm_source=x", title="Permits", text=f"Parking.\n{QUOTE}"),
    )
    civi("evaluate", "--model", "vendor/model", "--condition", "agentic")
    civi("diagnose")


def test_three_clicks_lead_from_the_home_to_a_trace(study, researcher, grounding_failure, open_page):
    page = open_page(researcher)
    page.goto(study.url("home"))
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.locator("#leaderboard .finding")).to_contain_text("91.7% of 12 questions")
    assert_accessible(page)
    page.get_by_role("link", name="Grounding").click()
    expect(page.get_by_role("heading", name="1 answer")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="permit number 0").click()

    expect(page.locator(".trace h2")).to_have_text(
        ["The question", "It searched", "It replied", "Given the source page, it replied", "ARISE label: grounding"]
    )
    expect(page.locator(".sources .gold .badge")).to_have_text(["Gold page", "Official"])
    expect(page.locator(".gold mark")).to_have_text(QUOTE)
    expect(page.locator(".options .badge")).to_have_text(["Chosen wrongly", "Gold, chosen", "Gold, missed"])
    expect(page.locator("#label")).to_contain_text("The source page was among the results")
    expect(page.locator("main :is(script, i, b, u)")).to_have_count(0)
    assert_accessible(page)

    trace = page.url
    page.goto(study.url("dashboards:answer", Answer.objects.get(run__condition="injection").pk))
    assert page.url == trace
    page.get_by_role("link", name="All answers to this question").click()
    page.get_by_role("button", name="Send back to validation").click()
    expect(page.get_by_text("has gone back to validation")).to_be_visible()
    assert_accessible(page)


def test_only_web_addresses_become_links(study, client, release):
    urls = ["javascript:alert(1)", "data:text/html,x", "//elsewhere.example/", "https://fine.example/"]
    run = make_run(release, "m", "w", imported=True, answers={"cited": lambda _: urls})
    page = client.get(study.url("dashboards:answer", run.answers.get().pk)).text
    assert [url for url in urls if f'href="{url}"' in page] == ["https://fine.example/"]
    assert "imported without its queries" in page


def test_a_researcher_filters_decides_and_takes_results_away(study, researcher, results, open_page, tmp_path):
    page = open_page(researcher, color_scheme="dark")
    page.goto(study.url("dashboards:leaderboard"))
    page.get_by_label("Country").select_option("Canada")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("link", name="Citations").click()
    expect(page.get_by_label("Country")).to_have_value("Canada")
    assert_accessible(page)
    hit_rate = page.locator("#mean-ahr tbody td a").first
    expect(hit_rate).to_have_text("0.750")
    page.get_by_role("button", name="Belongs to Canada").click()
    expect(page.locator("#unclassified")).to_contain_text("Nothing is waiting")
    expect(hit_rate).to_have_text("1.000")

    with page.expect_download() as figure:
        page.locator("#mean-ahr").get_by_role("link", name="SVG").click()
    assert "Canada" in figure.value.path().read_text()

    page.get_by_role("link", name="Diagnosis").click()
    expect(page.locator("#failure-modes text.ink").first).to_have_css("fill", "rgb(231, 235, 233)")
    page.locator("#failure-modes svg a", has_text=f"{AWKWARD} · Grounding: 2").click()
    expect(page.get_by_role("heading", name="2 answers")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="Suspect questions").click()
    page.get_by_role("button", name="Send back").click()
    expect(page.locator("#suspects")).to_contain_text("Sent back or repaired")
    assert study.questions.get(revision=2).code == "v1-00000"

    page.get_by_role("button", name="Download a report").click()
    with page.expect_download() as report:
        page.get_by_role("button", name="Download", exact=True).click()
    report.value.save_as(tmp_path / "report.html")
    stranger = open_page(viewport={"width": 400, "height": 800})
    stranger.goto((tmp_path / "report.html").as_uri())
    expect(stranger.get_by_role("heading", name="Methods")).to_be_visible()
    assert stranger.evaluate("document.documentElement.scrollWidth") == 400
