"""The whole journey in a real browser."""

import pytest
from playwright.sync_api import expect

from evaluation.baseline.models import Participant, Response
from evaluation.baseline.results import reported_baseline
from tests.browser import assert_accessible

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

pytestmark = pytest.mark.usefixtures("site")


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading, timeout=15_000)
    page.wait_for_load_state()


def check(page, heading):
    arrive(page, heading)
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    assert_accessible(page)


def press(page, name):
    page.get_by_role("button", name=name).click()


def tab_to(page, selector):
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def option(page, letter):
    return page.locator(f"[name=letters][value={letter}]")


def ticked(page):
    return "".join(box.get_attribute("value") for box in page.locator("[name=letters]:checked").all())


def letters_at(person, position):
    return person.responses.get(question=person.order[position - 1]).letters


def test_a_researcher_invites_someone_who_finishes_by_keyboard_alone(study, release, researcher, open_page):
    desk = open_page(researcher)
    desk.goto(study.url("baseline:list"))
    desk.get_by_role("link", name="New baseline").click()
    arrive(desk, "New baseline")
    desk.get_by_label("Questions", exact=True).fill("3")
    expect(desk.locator("#design")).to_contain_text("3 questions in 3")
    assert_accessible(desk)
    press(desk, "Open the baseline")
    press(desk, "Make links")
    link = desk.get_by_label("P1", exact=True).input_value()
    assert_accessible(desk)

    page, requests = open_page(), []
    page.on("request", lambda request: requests.append(request))
    page.goto(link)
    check(page, "Before you start")
    tab_to(page, "[name=agreed]")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    check(page, "Practice question")
    page.keyboard.type("abk")
    expect(page.locator("#feedback")).to_contain_text("Also tick: Wednesday, Saturday. Untick: Tuesday.")
    page.wait_for_load_state()
    page.keyboard.type("bcfk")
    expect(page.locator("#feedback")).to_contain_text("Right")
    page.wait_for_load_state()
    page.keyboard.type("n")
    check(page, "Question 1 of 3")
    page.keyboard.type("chm")
    tab_to(page, "[name=page_used]")
    page.keyboard.type("canada.ca/fees")
    page.keyboard.press("Enter")
    arrive(page, "Question 2 of 3")
    page.keyboard.type("n")
    arrive(page, "Question 3 of 3")
    page.keyboard.type("bn")
    check(page, "Review your answers")
    expect(page.get_by_role("button", name="Finish")).to_have_count(0)
    tab_to(page, ".primary")
    page.keyboard.press("Enter")
    arrive(page, "Question 2 of 3")
    page.keyboard.type("achar")
    arrive(page, "Review your answers")
    tab_to(page, ".primary")
    page.keyboard.press("Enter")
    check(page, "Thank you")

    person = Participant.objects.get(pseudonym="P1")
    assert [letters_at(person, position) for position in (1, 2, 3)] == ["CH", "CH", "B"]
    assert person.responses.get(marked=True).page_used == "canada.ca/fees"
    token = link.partition("#")[2]
    assert len(requests) > 10 and not any(
        token in request.url + request.headers.get("referer", "") for request in requests
    )

    desk.get_by_role("link", name="Results", exact=True).last.click()
    expect(desk.locator(".stats")).to_contain_text("66.7%")
    assert_accessible(desk)
    for url in (person.get_absolute_url(), *map(person.baseline.url, ("questions", "briefing"))):
        desk.goto(url)
        assert_accessible(desk)


def test_on_a_phone_from_the_link_to_withdrawal(release, invite, open_page):
    page = open_page(color_scheme="dark", **PHONE)
    page.goto(f"/take-part/#{invite()[1]}")
    check(page, "Before you start")
    page.get_by_text("I have read the information").tap()
    press(page, "Agree and continue")
    press(page, "Start the questions")
    check(page, "Question 1 of 6")
    for position in range(1, 7):
        arrive(page, f"Question {position} of 6")
        page.get_by_text("$50").tap()
        page.get_by_text("It lasts two years").tap()
        press(page, "Next" if position < 6 else "Review")
    check(page, "Review your answers")
    press(page, "Finish")
    arrive(page, "Thank you")
    assert reported_baseline(release).mean == 1
    page.get_by_role("link", name="Withdraw").tap()
    check(page, "Withdraw from the study?")
    press(page, "Withdraw and delete")
    arrive(page, "You have withdrawn")
    assert reported_baseline(release) is None and not Response.objects.exists()


def test_no_tick_is_lost_to_going_back_a_dropped_connection_or_a_closed_tab(sit, open_page):
    person, page = sit("P1", []), open_page()
    link = f"/take-part/#{person.token}"
    page.goto(link)
    arrive(page, "Question 1 of 6")
    page.keyboard.type("an")
    arrive(page, "Question 2 of 6")
    page.keyboard.type("b")
    page.go_back()
    arrive(page, "Question 1 of 6")
    assert ticked(page) == "A"
    page.go_forward()
    arrive(page, "Question 2 of 6")
    assert ticked(page) == "B"

    page.context.set_offline(True)
    page.keyboard.type("cn")
    expect(page.get_by_role("status")).to_contain_text("No connection")
    arrive(page, "Question 2 of 6")
    page.context.set_offline(False)
    arrive(page, "Question 3 of 6")
    assert letters_at(person, 2) == "BC"

    page.context.set_offline(True)
    page.keyboard.type("d")
    expect(page.get_by_role("status")).to_contain_text("No connection")
    context = page.context
    page.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(link)
    arrive(page, "Question 3 of 6")
    assert ticked(page) == "D"
    page.wait_for_function("() => !localStorage.length")

    elsewhere = open_page()
    elsewhere.goto(link)
    arrive(elsewhere, "Question 3 of 6")
    elsewhere.keyboard.type("e")
    expect(elsewhere.get_by_role("status")).to_have_text("Saved")
    page.keyboard.type("n")
    arrive(page, "Question 4 of 6")
    assert letters_at(person, 3) == "DE"


def test_two_people_share_a_browser_without_javascript(release, invite, open_page):
    def press(page, name):
        # Without scripts, Playwright is slow to see that a button has stopped moving.
        page.get_by_role("button", name=name).press("Enter")

    first = open_page(java_script_enabled=False)
    second = first.context.new_page()
    for page, name in [(first, "Ash"), (second, "Birch")]:
        page.goto(f"/take-part/#{invite(name)[1]}")
        page.get_by_label("Your personal link").fill(page.url)
        press(page, "Continue")
        page.get_by_role("checkbox").press("Space")
        press(page, "Agree and continue")
        press(page, "Start the questions")
        assert "#" not in page.url
    option(second, "A").press("Space")
    press(second, "Take a break")
    arrive(second, "Stop for now")
    for position in range(1, 7):
        arrive(first, f"Question {position} of 6")
        option(first, "C").press("Space")
        if position == 2:
            first.go_back()
            assert ticked(first) == "CH"
            first.go_forward()
        option(first, "H").press("Space")
        press(first, "Next" if position < 6 else "Review")
    press(first, "Finish")
    arrive(first, "Thank you")
    assert {name: set(own.values()) for name, own in reported_baseline(release).answers.items()} == {"Ash": {True}}
    assert letters_at(Participant.objects.get(pseudonym="Birch"), 1) == "A"


def test_ticks_made_before_the_script_arrives_are_saved(sit, open_page):
    person, page, held = sit("P1", []), open_page(), []
    page.goto(f"/take-part/#{person.token}")
    arrive(page, "Question 1 of 6")
    page.route("**/baseline.js", lambda route: held.append(route))
    page.goto(f"/take-part/{person.pk}/2/", wait_until="commit")
    option(page, "G").check()
    held[0].continue_()
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert letters_at(person, 2) == "G"
