from playwright.sync_api import expect

from evaluation.models import Answer
from tests.browser import assert_accessible, background_work
from tests.evaluation.open_study import JUDGE, MODEL, make_mixed_release, respond


def test_from_a_judged_run_through_the_audit_to_its_results(open_page, study, lead, llm):
    llm.respond = respond
    release, page = make_mixed_release(study), open_page(lead)
    page.goto(study.url("running:new"))
    page.get_by_label("Chosen models").fill(MODEL)
    expect(page.locator("#estimate")).to_contain_text("Name a model to grade them")
    page.get_by_label("Judge model").fill(JUDGE)
    expect(page.locator("#estimate")).to_contain_text("6 in 2 runs")
    with background_work():
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#run-table")).to_contain_text("25.0%")

    page.goto(study.url("running:judge"))
    page.get_by_role("button", name="Draw").click()
    page.get_by_role("link", name="Grade replies").click()
    assert_accessible(page)
    for done in range(4):
        expect(page.get_by_text(f"{done} of 4 graded")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press("3")
        page.keyboard.press("Enter")
    expect(page.get_by_text("Where the judge and a person differ")).to_be_visible()
    assert_accessible(page)

    page.goto(study.url("dashboards:leaderboard"))
    page.get_by_role("combobox", name="Form").select_option("Open")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#grades")).to_contain_text("agrees with people on 25.0% of 4 audited replies")
    page.goto(
        study.url("dashboards:answer", Answer.objects.get(run__release=release, run__parent=None, grade="wrong").pk)
    )
    expect(page.get_by_text("The wrong claim: It costs $80")).to_be_visible()
