from urllib.parse import unquote

from playwright.sync_api import expect

from tests.browser import assert_accessible
from tests.factories import make_page

STYLED = """<!doctype html><title>Permits</title>
<style>.old, .x { display: none } .ghost { visibility: hidden } .was { text-decoration: line-through }
.up { vertical-align: super }</style>
<main><h1>Permits</h1><p>It costs <span class=old>$20</span><span class=was>$30</span> $50<span class=up>1</span>.</p>
<p class=ghost>Sent <b>already</b>.</p><div hidden>Closed today.</div>
<h2><button aria-expanded=false aria-controls=a>Seniors</button></h2>
<div id=a class=x>Pay half.<p class=old>Pay nothing.</p></div>
<details><summary>Students</summary><p>Show a card.</p></details><div role=tabpanel hidden>Apply online.</div></main>"""


def test_the_bookmarklet_keeps_what_a_reader_can_see_or_unfold(open_page, study, cell, ana, web):
    web["/app"] = STYLED
    page = open_page(ana)
    page.goto(study.url("curation:bookmarklet"))
    script = unquote(page.get_by_role("link", name="Send to CIVI").get_attribute("href").removeprefix("javascript:"))
    page.goto(web.url("/app#/permits"))
    with page.context.expect_page() as opened:
        page.evaluate(script)
    tab = opened.value
    tab.get_by_label("Cell and body").select_option(label=f"{cell}: City of Toronto")
    tab.get_by_role("button", name="Add to the cell").click()
    expect(tab.get_by_text("Sent from a browser")).to_be_visible()
    lines = ["Permits", "It costs $50¹.", "Seniors", "Pay half.", "Students", "Show a card.", "Apply online."]
    assert cell.pages.get(url=web.url("/app#/permits")).snapshot.text.split("\n") == lines


def test_a_curator_corrects_a_page_while_another_tab_is_open(open_page, study, ana):
    candidate, _ = (make_page(study, level="local") for _ in range(2))
    page, stale = open_page(ana), open_page(ana)
    for tab in (page, stale):
        tab.goto(study.url("curation:page-correct", candidate.pk))
    assert_accessible(page)
    page.get_by_label("Title").fill("Dog licences")
    page.get_by_label("State or province").select_option("Yukon")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("Dog licences")
    stale.get_by_label("Title").fill("Cat licences")
    stale.get_by_role("button", name="Save").click()
    expect(stale.get_by_text("This changed while you had the page open").first).to_be_visible()
    stale.get_by_role("button", name="Save").click()
    expect(stale.locator("h1")).to_have_text("Cat licences")
    assert study.pages.get(pk=candidate.pk).institution.jurisdiction.parent.name == "Yukon"
