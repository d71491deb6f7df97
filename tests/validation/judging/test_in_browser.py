import re

from playwright.sync_api import expect

from curation.extraction import extract
from curation.snapshots import store_snapshot
from tests.browser import assert_accessible, until_sent
from tests.factories import make_page, make_question
from tests.validation.judging.steps import finish, on, saved, url_of


def test_judging_a_cell_by_keyboard(open_page, study, ann, bob, questions):
    finish(bob)
    page = open_page(ann)
    press = page.keyboard.press
    page.goto(study.url("judging:queue"))
    assert_accessible(page)
    press("j")
    on(page, questions[0])
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    source = page.locator(".source").element_handle()
    press("a")
    on(page, questions[1])
    assert source.evaluate("source => source.isConnected")

    press("d")
    expect(page.get_by_text("it asks for trivia")).to_be_visible()
    press("d")
    press("2")
    press("a")
    expect(page.locator("#unsaved")).to_contain_text("A criterion is flagged")
    press("n")
    page.keyboard.type("a s 1 u j")
    press("Enter")
    on(page, questions[2])
    until_sent(page)
    assert saved(ann) == [(questions[0], [], ""), (questions[1], ["concrete_consequence"], "a s 1 u j")]

    press("u")
    on(page, questions[1])
    until_sent(page)
    assert (ann.verdicts.count(), page.inner_text("#counter")) == (1, "1 of 4")
    expect(page.get_by_label("Note")).to_have_value("a s 1 u j")
    press("Enter")
    on(page, questions[2])
    press("s")
    on(page, questions[3])
    page.go_back()
    on(page, questions[2])
    press("k")
    on(page, questions[1])
    until_sent(page)
    page.reload()
    on(page, questions[1])
    expect(page.get_by_label("Concrete consequence")).to_be_checked()
    press("s")
    expect(page.locator("#status")).to_have_text(f"Your verdict on {questions[1].code} stands.")
    on(page, questions[3])
    page.go_back()
    on(page, questions[1])
    press("4")
    press("Enter")
    on(page, questions[3])
    press("a")
    page.get_by_text("You skipped 1").wait_for()
    page.wait_for_load_state()
    press("u")
    on(page, questions[3])
    press("a")
    page.get_by_role("link", name="Judge the rest").click()
    on(page, questions[2])
    press("a")
    page.get_by_text("Every question is judged").wait_for()
    assert_accessible(page)
    press("f")
    page.get_by_role("link", name="compared with").click()
    expect(page.locator(".comparison")).to_contain_text("Fails source attribution")
    assert_accessible(page)
    page.get_by_role("link", name="Figures").click()
    expect(page.locator(".stats")).to_contain_text("75.0%")
    assert_accessible(page)


def test_marks_stay_right_and_are_scrolled_to(open_page, study, ann):
    html = f"""<main><h1>Fees 😀👩‍👩‍👧</h1><p>Pay\u00a0$50 🎉 by\r\n1 May, or <a href="/x">ask us</a> today.</p>
        <ul><li>First 𝒳 item<ul><li>Inner item</li></ul></li><li>Second &lt;b&gt; item</li></ul>
        {"<p>Some other words about parking in the city.</p>" * 60}
        <table><tr><td>Late 😀</td><td>$75</td></tr></table></main>"""
    source = make_page(study, text=None)
    store_snapshot(page=source, extracted=extract(html.encode(), url=source.url), method="file")
    quotes = [
        ["$50 🎉 by 1 May", "1 May, or ask us today.", "𝒳 item Inner item Second <b>"],
        ["Late 😀 $75", "Pay $50"],
    ]
    questions = [make_question(source, quotes=some) for some in quotes]
    page = open_page(ann)
    page.goto(url_of(questions[0]))
    text = page.text_content(".source")
    on(page, questions[0])
    page.keyboard.press("PageDown")
    expect(page.locator("mark").first).not_to_be_in_viewport()
    page.locator("button.quote").first.click()
    page.focus("#stem")
    for question in questions:
        on(page, question)
        for quote in question.quotes:
            marks = page.locator("mark.current")
            assert re.sub(r"\s", "", "".join(marks.all_text_contents())) == quote.replace(" ", "")
            expect(marks.first).to_be_in_viewport(ratio=1)
            page.keyboard.press("q")
        assert page.text_content(".source") == text
        assert page.locator("mark[data-quotes~='3']").count() == (3 if len(question.quotes) == 3 else 0)
        page.keyboard.press("a")
