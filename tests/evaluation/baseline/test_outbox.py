"""A participant's answers, on two devices."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.browser import assert_accessible, assert_covers_no_button, until_sent
from tests.evaluation.baseline.test_journeys import arrive, letters_at, option, press, ticked

expect.set_options(timeout=15_000)


@pytest.fixture
def person(site, sit):
    return sit("P1", [])


@pytest.fixture
def open_link(person, open_page):
    def at_first_question(*, clock_ahead=0, **options):
        page = open_page(**options)
        page.add_init_script(f"const now = Date.now; Date.now = () => now() + {clock_ahead}")
        page.goto(f"/take-part/#{person.token}")
        arrive(page, "Question 1 of 6")
        return page

    return at_first_question


def test_marking_a_stale_page_keeps_the_answer_from_the_other_device(person, open_link):
    stale, other = open_link(), open_link()
    other.keyboard.type("ch")
    until_sent(other)
    stale.context.set_offline(True)
    stale.keyboard.type("mmm")
    stale.get_by_label("The page you used").press_sequentially("canada.ca")
    expect(stale.locator("#outbox li")).to_have_count(2)
    stale.context.set_offline(False)
    expect(option(stale, "H")).to_be_checked()
    assert list(person.responses.values_list("letters", "marked", "page_used")) == [("CH", True, "canada.ca")]


def test_a_fast_clock_beats_no_newer_answer_and_the_person_chooses_before_finishing(person, open_link, device):
    fast, other = open_link(clock_ahead=3_600_000, viewport={"width": 390, "height": 740}), open_link()
    fast.context.set_offline(True)
    fast.keyboard.type("a")
    expect(fast.get_by_role("status")).to_contain_text("No connection")
    fast.get_by_role("button", name="Next").scroll_into_view_if_needed()
    assert_covers_no_button(fast, "#status")
    other.keyboard.type("b")
    until_sent(other)
    fast.context.set_offline(False)
    expect(fast.locator("#outbox")).to_contain_text("another device")
    assert (ticked(fast), letters_at(person, 1)) == ("B", "B")
    assert_accessible(fast)

    client = device(person.token)
    for position in range(2, 7):
        client.post(f"{client.base}{position}/", {"letters": "C"})
    press(fast, "Review")
    press(fast, "Finish")
    expect(fast.get_by_role("status")).to_contain_text("not saved")
    with fast.expect_navigation():
        press(fast, "Save this instead")
    press(fast, "Finish")
    arrive(fast, "Thank you")
    assert letters_at(person, 1) == "A"


def test_what_a_0_1_page_left_in_storage_is_sent(person, open_link):
    page, now = open_link(), int(time.time() * 1000)
    edit = {
        "fields": f"was=%7CFalse%7C&shown={now / 1000 - 30}&letters=C&letters=H&page_used=&stamp={now}&go=",
        "at": now,
    }
    page.evaluate("pair => localStorage.setItem(...pair)", [f"/take-part/{person.pk}/1/", json.dumps(edit)])
    page.reload()
    page.wait_for_function("() => !localStorage.length")
    assert (ticked(page), letters_at(person, 1)) == ("CH", "CH")


def test_a_0_1_page_that_is_stale_or_has_a_fast_clock_erases_nothing(person, device):
    client, ahead = device(person.token), int(time.time() * 1000) + 3_600_000
    client.post(f"{client.base}1/", {"letters": "B", "version": 0})
    client.post(f"{client.base}1/", {"letters": "A", "stamp": ahead, "late": 60_000, "was": "|False|"})
    client.post(f"{client.base}1/", {"marked": "on", "stamp": ahead, "was": "|False|"})
    assert list(person.responses.values_list("letters", "marked")) == [("B", True)]
    assert "was not saved" in client.post(f"{client.base}1/", {"letters": "A", "version": 0}).text
    assert letters_at(person, 1) == "B"
