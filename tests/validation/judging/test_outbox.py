"""No verdict is lost or overwritten between the keypress and the server."""

import json

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from civi.members import set_roles
from tests.browser import assert_accessible, assert_covers_no_button, until_sent
from tests.factories import PASSWORD
from tests.validation.judging.steps import judge, on, queue_of, saved, url_of

expect.set_options(timeout=15_000)


@pytest.fixture
def page(site, open_page, ann, questions):
    """The workbench at the first question, with the others fetched ahead."""
    page = open_page(ann)
    page.goto(url_of(questions[0]))
    fetched_ahead(page)
    return page


def fetched_ahead(page):
    page.evaluate("import('/static/js/judging-queue.js').then((queue) => Promise.all(queue.items.map(queue.load)))")


def flag(page, key, note):
    page.keyboard.type(f"{key}n{note}\n")


def test_a_draft_in_a_second_tab_leaves_a_waiting_verdict_alone(page, ann, questions):
    second = page.context.new_page()
    second.goto(url_of(questions[0]))
    page.context.set_offline(True)
    flag(page, "1", "Needs another page")
    on(page, questions[1])
    expect(page.locator("#outbox")).to_contain_text("Needs another page")
    second.keyboard.type("22")
    page.context.set_offline(False)
    expect(page.locator("#outbox")).to_be_hidden()
    assert saved(ann) == [(questions[0], ["source_derivability"], "Needs another page")]

    second.keyboard.press("a")
    expect(second.locator("#outbox")).to_contain_text("that one stands")
    assert saved(ann)[0][1] == ["source_derivability"]


def test_no_hand_in_over_a_flag_that_was_not_saved_or_a_verdict_that_was_not_sent(page, study, ann, questions):
    page.keyboard.type("aaaa")
    page.get_by_role("link", name="Back to the last question").click()
    on(page, questions[3])
    page.keyboard.type("1j")
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator("#outbox")).to_contain_text(f"{questions[3].code} has changes that you have not saved")
    assert_accessible(page)

    page.route("**/questions/*/", lambda route: route.abort() if route.request.post_data else route.continue_())
    page.locator("#outbox a").click()
    on(page, questions[3])
    page.keyboard.press("Enter")
    held = []
    page.route("**/judging-verdicts.js", lambda route: held.append(route), times=1)
    page.goto(study.url("judging:cell", questions[0].cell_id), wait_until="commit")
    page.wait_for_function("() => typeof civi === 'object'")
    page.keyboard.press("f")  # Before the outbox's script has run.
    held[0].continue_()
    expect(page.locator("#outbox")).to_be_focused()
    expect(page.locator("#outbox")).to_contain_text("is not sent yet")
    assert not ann.verdicts.exclude(handed_in_at=None).exists()
    page.unroute_all()
    expect(page.get_by_text("Fails source derivability")).to_be_visible()
    page.get_by_role("button", name="Hand in").click()
    expect(page.get_by_text("You handed in 4 verdicts")).to_be_visible()


def test_a_removed_validator_is_told_so_and_loses_nothing_if_the_role_comes_back(page, ann, lead, questions):
    for roles in ([], ["curator"]):
        set_roles(member=ann, roles=roles, by=lead)
        page.keyboard.press("a")
        expect(page.locator("#outbox li", has_text="no longer have access")).to_have_count(1 + len(roles))
        expect(page.locator("[data-unsent]")).to_be_empty()
    set_roles(member=ann, roles=["validator"], by=lead)
    page.reload()
    until_sent(page)
    assert saved(ann) == [(question, [], "") for question in questions[:2]]


def test_keys_during_a_save_count_but_a_held_key_and_a_double_click_do_not(page, ann, questions):
    held = []
    page.route("**/questions/*/", lambda route: held.append(route), times=1)
    page.keyboard.type("a1\nu")
    on(page, questions[1])
    page.keyboard.down("a")
    page.keyboard.down("a")
    page.keyboard.up("a")
    page.get_by_role("button", name="Accept").dblclick()
    on(page, questions[3])
    assert (page.inner_text("[data-unsent]"), page.inner_text("#counter"), saved(ann)) == ("5 unsent", "3 of 4", [])
    held[0].continue_()
    until_sent(page)
    assert saved(ann) == [(question, [], "") for question in questions[:3]]


def test_keys_act_on_the_question_on_screen_while_the_next_is_awaited(site, open_page, ann, questions):
    page, held = open_page(ann), []
    page.route("**/*showing=*", lambda route: held.append(route))
    page.goto(url_of(questions[0]))
    page.keyboard.type("aaa2\n")
    expect(page.locator("#unsaved")).to_contain_text("Fetching the next question")
    until_sent(page)
    for route in held:
        route.continue_()
    on(page, questions[1])
    assert saved(ann) == [(questions[0], ["concrete_consequence"], "")]


def test_a_refused_verdict_comes_back_with_its_reason(page, ann, questions):
    page.context.set_offline(True)
    flag(page, "2", "Trivia")
    judge(ann, questions[0], note="From the laptop")
    with page.expect_response(f"**{url_of(questions[0])}?showing=*"):
        page.context.set_offline(False)
    fetched_ahead(page)
    on(page, questions[1])
    page.keyboard.press("a")
    on(page, questions[0])
    expect(page.locator("#unsaved")).to_contain_text("that one stands")
    expect(page.get_by_label("Note")).to_have_value("Trivia")
    assert_accessible(page)
    assert saved(ann)[0] == (questions[0], [], "From the laptop")
    page.keyboard.press("Enter")
    on(page, questions[2])
    until_sent(page)
    assert saved(ann)[0] == (questions[0], ["concrete_consequence"], "Trivia")
    expect(page.locator("#outbox")).to_be_hidden()


def test_verdicts_outlast_a_lost_reply_an_expired_sign_in_and_a_closed_tab(page, ann, questions):
    status = page.locator("#status")
    page.route("**/questions/*/", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.type("ak1\n")
    page.keyboard.type("nHalf a thought")
    page.reload()
    until_sent(page)
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    fetched_ahead(page)

    Session.objects.all().delete()
    page.keyboard.press("a")
    with page.context.expect_page() as opened:
        status.get_by_role("link", name="Sign in again").click()
    opened.value.get_by_label("Username").fill(ann.person.username)
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    expect(status).to_contain_text("Saved now")

    page.set_viewport_size({"width": 390, "height": 740})
    page.route("**/questions/*/", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    page.keyboard.type("aa")
    expect(status).to_contain_text("error 502")
    page.get_by_role("button", name="Accept").scroll_into_view_if_needed()
    assert_covers_no_button(page, "#status")
    page.close()
    opened.value.goto(ann.study.url("judging:queue"))
    expect(opened.value.locator(".stats")).to_contain_text("4 of 4")
    assert [one[1:] for one in saved(ann)] == [(["source_derivability"], ""), ([], "Half a thought"), *[([], "")] * 2]


def test_what_a_0_1_page_left_in_storage_is_sent_or_put_back(site, open_page, study, ann, questions):
    queue_of(ann)
    page = open_page(ann)
    page.goto(study.url("home"))
    for question, action in zip(questions, ["save", None], strict=False):
        url = url_of(question)
        entry = {"url": url, "code": question.code, "version": "0", "action": action, "seconds": "9.50"}
        stored = json.dumps(entry | {"flags": ["source_attribution"], "note": "Old"})
        page.evaluate("pair => localStorage.setItem(...pair)", [f"{ann.pk} {study.url('judging:queue')} {url}", stored])
    page.goto(url_of(questions[1]))
    expect(page.get_by_label("Note")).to_have_value("Old")
    until_sent(page)
    assert saved(ann) == [(questions[0], ["source_attribution"], "Old")]
