import re

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from curation.extraction import extract
from curation.snapshots import store_snapshot
from tests.browser import assert_accessible
from tests.factories import PASSWORD, make_page, make_question
from tests.validation.judging.steps import finish, judge, url_of


def on(page, question):
    expect(page.locator("#stem")).to_have_text(question.stem)
    expect(page.locator("#stem")).to_be_focused()
    assert page.url.endswith(url_of(question))


def saved(validator):
    return [
        (verdict.question, verdict.flags, verdict.note)
        for verdict in validator.verdicts.order_by("question__page", "question")
    ]


def test_judging_a_cell_by_keyboard(open_page, study, ann, bob, questions):
    finish(bob)
    page, requests = open_page(ann), []
    press = page.keyboard.press
    page.goto(study.url("judging:queue"))
    assert_accessible(page)
    press("j")
    on(page, questions[0])
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    source = page.locator(".source").element_handle()
    page.on("request", lambda request: requests.append(request.url))
    press("a")
    on(page, questions[1])
    assert len(requests) == 1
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
    assert saved(ann) == [(questions[0], [], ""), (questions[1], ["concrete_consequence"], "a s 1 u j")]

    press("u")
    on(page, questions[1])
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
    page.reload()
    on(page, questions[1])
    expect(page.get_by_label("Concrete consequence")).to_be_checked()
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


def test_a_verdict_outlasts_going_offline_a_failing_server_and_an_expired_sign_in(open_page, ann, questions):
    page = open_page(ann)
    press, status = page.keyboard.press, page.locator("#status")
    page.goto(url_of(questions[0]))

    page.context.set_offline(True)
    press("1")
    press("Enter")
    expect(status).to_contain_text("Not saved")
    on(page, questions[0])
    assert not saved(ann)
    page.context.set_offline(False)
    expect(status).to_contain_text("Saved now")
    on(page, questions[0])
    press("Enter")
    on(page, questions[1])

    # The server saves it, and dies before it can answer.
    page.route("**/questions/**", lambda route: (route.fetch(), route.abort()), times=1)
    page.evaluate("for (let id = 0; id < 999; id++) clearInterval(id)")  # No retry may beat the reload.
    press("a")
    expect(status).to_contain_text("Not saved")
    page.reload()
    expect(status).to_contain_text("Saved now")
    press("a")
    on(page, questions[2])

    press("n")
    page.keyboard.type("Half a thought")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    Session.objects.all().delete()
    press("a")
    with page.context.expect_page() as opened:
        status.get_by_role("link", name="Sign in again").click()
    opened.value.get_by_label("Username").fill(ann.person.username)
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    expect(status).to_contain_text("Saved now", timeout=15_000)
    press("a")
    on(page, questions[3])

    page.route("**/questions/**", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    press("a")
    expect(status).to_contain_text("error 502")
    page.close()
    opened.value.goto(ann.study.url("judging:queue"))
    expect(opened.value.locator(".stats")).to_contain_text("4 of 4")
    assert [verdict[1:] for verdict in saved(ann)] == [
        (["source_derivability"], ""),
        ([], ""),
        ([], "Half a thought"),
        ([], ""),
    ]


def test_fast_keys_and_a_second_tab_cannot_change_what_was_not_seen(open_page, ann, questions):
    page, held = open_page(ann), []
    page.goto(url_of(questions[0]))
    page.route("**/questions/**", lambda route: held.append(route), times=1)
    for key in ["a", "a", "1", "Enter", "s", "a"]:
        page.keyboard.press(key)
    on(page, questions[0])
    held[0].continue_()
    on(page, questions[1])
    page.keyboard.down("a")
    on(page, questions[2])
    page.keyboard.down("a")  # Still held down.
    page.keyboard.up("a")
    assert saved(ann) == [(question, [], "") for question in questions[:2]]

    page.context.set_offline(True)
    page.keyboard.press("a")
    expect(page.locator("#status")).to_contain_text("Not saved")
    judge(ann, questions[2], "source_attribution", note="From the laptop")
    page.context.set_offline(False)
    expect(page.locator("#unsaved")).to_contain_text("that one stands")
    assert saved(ann)[2] == (questions[2], ["source_attribution"], "From the laptop")
    page.keyboard.press("a")
    on(page, questions[3])
    assert saved(ann)[2:] == [(questions[2], [], "")]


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
