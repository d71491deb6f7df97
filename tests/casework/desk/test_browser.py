"""The desk in a real browser, as a participant uses it."""

import pytest
from playwright.sync_api import expect

from casework.models import Draft, Submission
from civi.jobs.drain import Drain
from civi.participants import add_participants, reissue_link
from tests import factories
from tests.browser import assert_accessible, until_sent
from tests.casework.desk.office import ANSWER, LETTER, office_packet, open_baseline
from tests.programs import wait_until

pytestmark = pytest.mark.django_db(transaction=True)

UPLOAD = {"name": "letter.txt", "mimeType": "text/plain", "buffer": LETTER}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.fixture
def page(open_page, invited):
    page = open_page()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/take-part/cases/#{invited[1]}")
    page.get_by_role("link", name="Start").click()
    return page


def fill_in(page):
    page.get_by_label("Decision").select_option("pay")
    page.get_by_label("Amount").fill("1250")
    page.get_by_label("Due").fill("2026-03-04")


@pytest.mark.every_database
def test_a_case_is_read_searched_answered_by_keyboard_and_graded(page):
    asked, reader, keys = [], page.locator("#reader"), page.keyboard
    page.on("request", lambda request: asked.append(request.url))
    expect(reader).to_contain_text("A rebate of $250.00 applies.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download credit.txt").click()
    assert download.value.path().read_text().strip() == "A rebate of $250.00 applies."
    keys.press("j")
    keys.press("j")
    expect(reader).to_contain_text("A notice.")
    keys.press("/")
    keys.type("1500 paving\n")
    expect(reader.locator("mark")).to_have_text(["paving", "1,500"])
    expect(page.locator("#found")).to_have_text("Found in 1 file.")

    keys.press("a")
    for typed in ("p", "1.250", "3/4/2026"):
        keys.type(typed)
        keys.press("Tab")
    keys.press("Enter")
    keys.type("Paving")
    keys.press("Tab")
    keys.type("$1,500")
    keys.press("Escape")
    keys.press("h")
    expect(page.locator("#obstacles")).to_contain_text("Amount: Does “1.250” mean 1250 or 1.25?")
    assert_accessible(page)
    button(page, "1250").press("Enter")
    button(page, "4 March 2026").press("Enter")
    page.set_input_files("input[type=file]", UPLOAD)
    expect(page.get_by_role("link", name="letter.txt")).to_be_visible()
    button(page, "Check and hand in").press("Enter")
    expect(page.locator("#confirm")).to_contain_text("1250 dollars")
    button(page, "Hand in").press("Enter")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()

    Drain().run()
    submission = Submission.objects.get()
    assert (submission.answer, submission.grades.get().status) == (ANSWER, "passed")
    assert submission.draft.seconds > 0
    assert not [url for url in asked if "loaded-by-a-record" in url]


def test_nothing_is_lost_offline_or_after_the_link_is_replaced_and_an_unsent_file_is_named(page, invited):
    expect(page.get_by_label("Decision")).to_have_value("")
    desk = page.url
    page.wait_for_selector("main[data-loaded]")
    page.context.set_offline(True)
    page.get_by_role("link", name="contract.docx").click()
    expect(page.get_by_text("The agreed price")).to_be_visible()
    fill_in(page)
    page.set_input_files("input[type=file]", UPLOAD)
    expect(page.locator("#unsent-files")).to_contain_text("letter.txt was not sent. No connection")
    button(page, "Check and hand in").click()
    expect(page.locator("#obstacles")).to_contain_text("Your answer is kept in this browser.")
    page.context.set_offline(False)
    expect(page.get_by_role("link", name="letter.txt")).to_be_visible()
    until_sent(page)

    token = reissue_link(participant=invited[0], by=None)
    button(page, "Add a row to Lines").click()
    page.keyboard.type("Paving")
    expect(page.locator("#status")).to_contain_text("Open your personal link again")
    page.goto(f"/take-part/cases/#{token}")
    page.get_by_role("link", name="Carry on").click()
    assert page.url.split("#")[0] == desk.split("#")[0]
    expect(page.get_by_label("Item, row 1")).to_have_value("Paving")
    expect(page.get_by_label("Amount")).to_have_value("1250")
    until_sent(page)
    assert "Paving" in Draft.objects.get().fields["/lines"]


def test_two_tabs_are_merged_and_only_what_was_checked_is_handed_in(page):
    expect(page.get_by_label("Amount")).to_be_visible()
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_label("Amount")).to_be_visible()
    page.context.set_offline(True)
    fill_in(page)
    other.get_by_label("Name (optional)").fill("Ada")
    page.context.set_offline(False)
    expect(other.get_by_label("Amount")).to_have_value("1250")
    expect(page.get_by_label("Name (optional)")).to_have_value("Ada")

    button(page, "Check and hand in").click()
    expect(page.locator("#confirm")).to_contain_text("Ada")
    other.get_by_label("Amount").fill("7")
    until_sent(other)
    button(page, "Hand in").click()
    expect(page.locator("#not-handed-in")).to_contain_text("changed in another tab")
    assert not Submission.objects.exists()


def test_a_long_record_opens_with_its_beginning_and_a_search_says_what_it_missed(open_page):
    rows = "".join(f"day{n},{n}\n" for n in range(1_000))
    files = {"assignment.eml": b"Subject: Count\n\nHow many?", "a.csv": rows.encode(), "b.txt": rows.encode() * 100}
    _, tokens = open_baseline(factories.make_study(), [office_packet(files=files)])
    page = open_page()
    page.goto(f"/take-part/cases/#{tokens.popitem()[1]}")
    page.get_by_role("link", name="Start").click()
    page.get_by_role("link", name="a.csv").click()
    expect(page.locator("#reader tr")).to_have_count(751)
    page.keyboard.press("m")
    expect(page.locator("#reader tr")).to_have_count(1_000)
    page.wait_for_selector("main[data-loaded]")
    held = []

    def hold_the_first_record_and_new_searches(route):
        return held.append(route) if not held or "start=0" in route.request.url else route.continue_()

    page.route(lambda url: "?" in url, hold_the_first_record_and_new_searches)
    page.reload()  # The search is sent before the record that was open has come.
    # In one step, since a pause between typing and Enter would send a search of its own.
    page.get_by_role("searchbox").evaluate("(box) => { box.value = 'day999'; box.form.requestSubmit(); }")
    wait_until(lambda: page.title() and len(held) == 2)
    held[0].continue_()
    expect(page.locator("#reader tr")).to_have_count(751)
    held[1].continue_()
    expect(page.locator("#reader mark")).to_have_text("day999")
    expect(page.locator("#found")).to_have_text("Found in 2 files. Not searched to the end: b.txt.")


def test_a_phone_goes_from_consent_to_withdrawal(open_page):
    baseline, _ = open_baseline(factories.make_study(), [office_packet()])
    (token,) = add_participants(baseline=baseline, pseudonyms=["New"], by=None).values()
    page = open_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    page.goto(f"/take-part/cases/#{token}")
    page.get_by_role("checkbox").check()
    button(page, "Agree and continue").click()
    page.get_by_role("link", name="Start").click()
    button(page, "Files").click()
    page.get_by_role("link", name="contract.docx").click()
    expect(page.get_by_text("The agreed price")).to_be_visible()
    button(page, "Answer").click()
    fill_in(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    until_sent(page)
    page.get_by_role("link", name="Your cases").click()
    page.get_by_role("link", name="Withdraw").click()
    button(page, "Withdraw and delete my answers").click()
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    assert not Draft.objects.exists()
