"""Curators' journeys in a real browser."""

import zlib
from urllib.parse import unquote

from playwright.sync_api import expect

from civi.studies import change_study
from tests.browser import assert_accessible, background_work, until_sent
from tests.curation.workbench import decide, html, progress
from tests.factories import PASSWORD, make_page
from tests.standins.web import Reply

expect.set_options(timeout=15_000)


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_curator_fills_a_cell_by_keyboard_and_signs_it_off(open_page, study, ana, web):
    change_study(study=study, pages_per_cell=1, pool_factor=3, by=None)
    web.pages |= {"/fees": html("Permit fees"), "/news": html("Mayor's news"), "/towing": Reply(status=403)}
    page = open_page(ana)
    page.goto(study.url("curation:grid"))
    page.get_by_role("link", name="Canada · Local · Health").click()
    page.get_by_role("link", name="Record a responsible body").click()
    page.get_by_label("Name").fill("Toronto Public Health")
    page.get_by_label("State or province").select_option("Ontario")
    page.get_by_label("City").fill("Toronto")
    page.get_by_label("Domains").fill("toronto.ca")
    page.get_by_role("button", name="Record the body").click()
    page.get_by_role("link", name="Add their pages").click()
    page.get_by_label("Web addresses").fill("\n".join(map(web.url, ["/fees", "/news", "/towing"])))
    page.get_by_role("button", name="Add and fetch").click()
    expect(page.get_by_text("Fetching 3…")).to_be_visible()
    with background_work():
        expect(page.get_by_role("button", name="Fetch 1 missing or failed")).to_be_visible()
    assert_accessible(page)

    press(page, "j")
    expect(page.locator("h1")).to_have_text("Permit fees")
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    press(page, "12s")
    expect(page.get_by_role("alert")).to_contain_text("Missing: Resident relevance")
    expect(page.get_by_role("alert")).to_be_focused()
    assert_accessible(page)
    press(page, "as")
    expect(page.locator("h1")).to_have_text("Mayor's news")
    expect(page.get_by_role("status")).to_have_text("Selected: Permit fees")

    press(page, "e55n")
    page.keyboard.type("a press release, sx")
    page.context.set_offline(True)
    press(page, ["Escape", "x"])
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    expect(page.locator("h1")).to_have_text("Mayor's news")
    page.context.set_offline(False)
    until_sent(page)
    press(page, "x")
    expect(page.get_by_text("The site does not let programs read this page")).to_be_visible()
    news = ana.study.pages.get(title="Mayor's news").opinions.get()
    assert (news.choice, news.relevant, news.reason, news.note) == ("rejected", False, "", "a press release, sx")
    page.go_back()
    expect(page.get_by_label("Note")).to_have_value("a press release, sx")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    page.wait_for_load_state()
    press(page, "8x")

    page.get_by_role("link", name="Review and sign off").click()
    page.get_by_role("button", name="Sign off this cell").click()
    page.get_by_role("link", name="Back to the grid").click()
    expect(page.get_by_role("link", name="Canada · Local · Health")).to_contain_text("Signed off")


def test_text_that_arrives_while_judging_keeps_the_answers_and_a_clash_is_explained(open_page, study, ana, ben, web):
    web["/fees"] = html("Permit fees")
    candidate = make_page(study, url=web.url("/fees"), text=None, title="", status="candidate")
    page = open_page(ana)
    page.goto(study.url("curation:page", candidate.pk))
    page.get_by_role("button", name="Fetch it").click()
    expect(page.get_by_text("Fetching this page")).to_be_visible()
    page.get_by_role("button", name="Yes to all").click()
    page.get_by_label("Note").fill("Half a thought")
    with background_work():
        expect(page.locator("h1")).to_have_text("Permit fees")
    expect(page.locator("#hint-substantive")).to_contain_text("422 words")
    expect(page.get_by_label("Note")).to_be_focused()
    decide(candidate, ben, "rejected")
    press(page, ["Escape", "s"])
    expect(page.get_by_role("alert")).to_contain_text("Ben changed the decision")
    press(page, "s")
    page.wait_for_url(f"**{study.url('curation:cell', candidate.cell_id)}")
    assert progress(candidate.cell).selected == 1
    assert candidate.opinions.get(curator=ana).note == "Half a thought"


STRICT = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; form-action 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
}
SHELL = """<!doctype html><meta charset="windows-1252"><title>Café permits</title>
<main><h1>Café permits</h1><fee-box>Renew each May.</fee-box><input type="hidden" value="session-secret"></main>
<script src="/app.js"></script>"""
APP = """const line = (text) => Object.assign(document.createElement("p"), { textContent: text });
document.querySelector("fee-box").attachShadow({ mode: "open" })
  .append(line("A terrace permit costs \\u20ac50."), document.createElement("slot"));"""


def test_the_bookmarklet_sends_a_rendered_page_from_a_strict_site_even_through_signing_in(
    open_page, study, cell, ana, web
):
    web["/permits"] = Reply(SHELL.encode("cp1252"), headers=STRICT, content_type="text/html")
    web["/app.js"] = Reply(APP, content_type="text/javascript")
    page = open_page(ana)
    page.goto(study.url("curation:bookmarklet"))
    script = unquote(page.get_by_role("link", name="Send to CIVI").get_attribute("href").removeprefix("javascript:"))
    # Another site, not only another port, so that SameSite cookies apply.
    address = web.url("/permits").replace("127.0.0.1", "localhost")
    page.goto(address)

    def click_bookmark():
        with page.context.expect_page() as opened:
            # As a browser runs a bookmark: in the page and under its policy, but not as a script of the page's.
            page.context.new_cdp_session(page).send("Runtime.evaluate", {"expression": script, "userGesture": True})
        return opened.value

    tab = click_bookmark()
    expect(tab.get_by_text("A terrace permit costs €50.")).to_be_visible()
    assert_accessible(tab)
    assert not study.pages.exists()

    page.context.clear_cookies()
    tab = click_bookmark()
    tab.get_by_label("Username").fill(ana.person.username)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_label("Cell and body").select_option(label=f"{cell}: City of Toronto")
    tab.get_by_role("button", name="Add to the cell").click()
    expect(tab.get_by_text("Sent from a browser")).to_be_visible()
    snapshot = cell.pages.get(url=address).snapshot
    assert snapshot.text == "Café permits\nA terrace permit costs €50.\nRenew each May."
    assert b"session-secret" not in zlib.decompress(snapshot.body.compressed)
    assert not study.jobs.exists()
