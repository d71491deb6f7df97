from playwright.sync_api import expect

from tests.browser import assert_accessible, until_sent
from tests.casework.authoring.writing import sound_draft
from tests.factories import make_member


def text_file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_an_expert_writes_a_case_tries_it_and_sends_it_for_review(study, open_page):
    page = open_page(make_member(study, "validator"))
    page.goto(study.url("authoring:drafts"))
    page.get_by_role("button", name="Start a new case").click()
    checks = page.locator("#checks")
    expect(checks).to_contain_text("Give the case a title.")
    for label, text in {"Title": "Pay invoice 17", "Subject": "Invoice 17", "Message": "What do we pay?"}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Upload records").set_input_files(text_file("invoice.txt", b"Paving, $1,500 less $250"))
    expect(page.get_by_role("link", name="records/invoice.txt")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("What do we pay?")

    page.get_by_role("button", name="Number", exact=True).click()
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    for label, text in {"Name": "Amount", "Unit": "dollars", "Right answer": "1,250", "Tolerance": "5000"}.items():
        page.locator("#f1").get_by_label(label).fill(text)
    expect(checks).to_contain_text("It cannot be sent for review")
    page.get_by_label("Tolerance").fill("0.01")
    page.get_by_role("button", name="Table", exact=True).click()
    page.locator("#f2").get_by_label("Name", exact=True).fill("Lines")
    page.get_by_label("Column name").first.fill("Item")
    page.get_by_label("Row 1, column 1").fill("Paving")
    page.get_by_role("button", name="Document", exact=True).click()
    page.get_by_label("File to hand in").fill("letter.txt")
    page.get_by_label("Texts it must have").fill("1,250")
    page.get_by_label("An example of the file").set_input_files(text_file("mine.txt", b"We pay $1,250."))
    expect(page.get_by_text("You uploaded")).to_be_visible()
    page.get_by_label("Explanation").fill("The credit comes off.")
    expect(checks).to_contain_text("It is ready for review.")
    assert_accessible(page)

    page.get_by_role("button", name="Try it on the desk").click()
    page.get_by_label("Amount").fill("1500")
    page.get_by_role("button", name="Check and hand in").click()
    page.get_by_role("dialog").get_by_role("button", name="Hand in").click()
    expect(page.locator(".grade")).to_contain_text("Failed")
    assert not study.cases.exists()
    page.get_by_role("link", name="Your draft").click()
    page.get_by_role("button", name="Send for review").click()
    expect(page.get_by_text("Stored pay-invoice-17 as revision 1")).to_be_visible()


def test_a_draft_loses_nothing_offline_or_in_two_tabs(study, open_page):
    draft = sound_draft(author := make_member(study, "researcher"))
    first, second = open_page(author), open_page(author)
    for page in (first, second):
        page.goto(study.url("authoring:draft", draft.pk))
        expect(page.locator("#checks")).to_contain_text("ready for review")
    first.context.set_offline(True)
    first.get_by_label("Explanation").fill("Typed offline.")
    first.get_by_role("button", name="Date", exact=True).click()
    expect(first.locator("#status")).to_contain_text("is kept")
    second.get_by_label("Title").fill("From elsewhere")
    until_sent(second)
    first.context.set_offline(False)
    expect(first.get_by_label("Title")).to_have_value("From elsewhere")
    draft.refresh_from_db()
    assert (draft.title, draft.typed["explanation"]) == ("From elsewhere", "Typed offline.")
