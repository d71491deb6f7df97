from playwright.sync_api import expect

from tests.browser import assert_accessible
from tests.casework.factories import add_case
from tests.casework.review.experts import judge, review, submit, validators


def test_a_validator_solves_a_case_judges_it_and_starts_its_repair(study, open_page):
    case, (one, other) = add_case(study, validated=False, title="Pay invoice 17"), validators(study)
    review(case, other)
    page = open_page(one)
    page.goto(study.url("home"))
    page.locator(".next").get_by_role("link", name="Review").click()
    assert_accessible(page)
    page.get_by_role("button", name="Start the next").click()
    page.get_by_label("Decision").select_option(label="pay")
    page.get_by_label("Amount").fill("1500")
    page.get_by_role("button", name="Check and hand in").click()
    page.get_by_role("dialog").get_by_role("button", name="Hand in").click()
    expect(page.get_by_text("The credit comes off the invoice.")).to_be_visible()
    for yes in page.get_by_label("Yes").all():
        yes.check()
    page.get_by_label("No: flag it").first.check()
    page.get_by_role("button", name="Hand in your review").click()
    expect(page.locator(".error-summary")).to_contain_text("Say in the note")
    assert_accessible(page)
    page.context.set_offline(True)
    page.get_by_label("Note").fill("The credit names no invoice.")
    page.get_by_role("button", name="Hand in your review").click()
    expect(page.locator("#status")).to_contain_text("What you typed is kept")
    page.context.set_offline(False)
    page.goto(page.url)
    expect(page.get_by_label("No: flag it").first).to_be_checked()
    page.get_by_role("button", name="Hand in your review").click()
    page.get_by_role("navigation", name="Case review").get_by_role("link", name="Agreement").click()
    expect(page.get_by_text("1 of 2 failed")).to_be_visible()
    page.get_by_role("link", name="case-1, revision 1").click()
    expect(page.get_by_text("Excluded")).to_be_visible()
    page.get_by_role("button", name="Repair").click()
    expect(page.get_by_text("The credit names no invoice.")).to_be_visible()
    expect(page.locator("#f2").get_by_label("Right answer")).to_have_value("1250")


def test_a_validator_decides_a_manual_check_beside_the_records(study, open_page):
    submission, (one, other) = submit(study), validators(study)
    judge(other, True)
    page = open_page(one)
    page.goto(study.url("case-review:checks"))
    page.get_by_role("button", name="Judge the next").click()
    expect(page.locator("#reader")).to_contain_text("What do we pay?")
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_role("button", name="Answer").click()
    page.get_by_label("Note").fill("Polite enough.")
    page.get_by_role("button", name="Hand in and go on").click()
    expect(page.locator(".error-summary")).to_contain_text("Say whether it passes")
    expect(page.get_by_text("Kindly find our payment")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("The submission passes").check()
    page.get_by_role("button", name="Hand in and go on").click()
    expect(page.get_by_role("row", name="tone")).to_contain_text("Polite enough.")
    assert page.locator(".table").evaluate("list => list.scrollWidth <= list.clientWidth")
    assert not page.evaluate("JSON.stringify(localStorage).includes('Polite')")
    assert submission.grades.latest("pk").status == "passed"
