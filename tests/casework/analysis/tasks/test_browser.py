import json
import zipfile

from playwright.sync_api import expect

from casework.analysis.cities.bundle import FILES
from casework.analysis.cities.made_up import made_up_bundle
from casework.analysis.cities.stored import store_bundle
from casework.grading.tasks import grade_now
from casework.models import Submission
from casework.packets.stored import packet_of
from tests.browser import assert_accessible, background_work
from tests.casework.analysis.tasks.made import made_up_tasks
from tests.casework.desk.office import open_baseline
from tests.casework.review.experts import validators


def answer(page, reference):
    result, brief = reference["structured_result"], reference["analysis_brief"]
    page.get_by_label("Outcome").select_option(result["outcome"])
    labels = {"value": "Value", "earlier": "Earlier", "later": "Later", "missing": "What is", "alternative": "Used"}
    for name in labels.keys() & result.keys():
        page.get_by_label(labels[name]).first.fill(str(result[name]))
    for number, row in enumerate(result.get("ranking", ())):
        page.get_by_role("button", name="Add a row").click()
        page.get_by_role("table").last.get_by_label("Unit").nth(number).fill(row["unit"])
        page.get_by_role("table").last.get_by_label("Value").nth(number).fill(str(row["value"]))
    for name in ("finding", "evidence", "limitations"):
        page.get_by_label(name.title()).fill(brief[name])
    page.get_by_role("button", name="Check and hand in").click()
    expect(page.get_by_text("Choose one.").first).to_be_visible()
    page.get_by_label("Claim type").select_option(brief["claim_type"])
    page.get_by_role("button", name="Check and hand in").click()
    page.get_by_role("dialog").get_by_role("button", name="Hand in").click()


def test_a_lead_makes_tasks_and_draws_a_sample_which_a_validator_solves_blind(study, lead, open_page):
    store_bundle(study=study, bundle=made_up_bundle(), by=None)
    one, _ = validators(study)
    page = open_page(lead)
    page.goto(study.url("city-tasks:home"))
    page.get_by_label("Tasks", exact=True).fill("20")
    with background_work():
        page.get_by_role("button", name="Make the tasks").click()
        expect(page.get_by_text("Finished").first).to_be_visible(timeout=30_000)
    page.goto(study.url("city-tasks:home"))
    expect(page.get_by_role("heading", name="20 tasks")).to_be_visible()
    page.get_by_label("Contracts to review").fill("1")
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.get_by_text("1 contract awaits")).to_be_visible()
    assert_accessible(page)

    page = open_page(one)
    page.goto(study.url("case-review:queue"))
    page.get_by_role("button", name="Start the next").click()
    expect(page.locator("#reader")).to_contain_text("will present your answer")
    packet = packet_of(one.study.cases.get(reviews__validator=one), with_key=True)
    reference = json.loads(packet.private["reference.json"])
    assert reference["analysis_brief"]["finding"] not in page.content() and packet.family not in page.content()
    answer(page, reference)
    expect(page.get_by_text("The outcome is")).to_be_visible()
    for yes in page.get_by_label("Yes").all():
        yes.check()
    page.get_by_role("button", name="Hand in your review").click()
    expect(page.get_by_role("navigation", name="Case review")).to_be_visible()
    assert Submission.objects.get().grades.get().status == "passed"


def test_a_participant_downloads_the_bundle_and_hands_in_a_ranking(study, open_page):
    task = next(task for task in made_up_tasks() if task.contract.operation == "rank")
    _, tokens = open_baseline(study, [task.packet], kind="analysis")
    page = open_page()
    page.goto(f"/take-part/cases/#{tokens.popitem()[1]}")
    page.get_by_role("link", name="Start").click()
    expect(page.locator("#reader")).to_contain_text(task.question)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all as a zip").click()
    with zipfile.ZipFile(download.value.path()) as files:
        assert sorted(map(files.read, files.namelist())) == sorted(made_up_bundle().files[path] for path in FILES)
    assert task.cluster not in page.content() and task.contract.capability not in page.content()
    assert_accessible(page)
    answer(page, task.truth["reference"])
    expect(page.locator("#reader")).to_have_count(0)
    assert grade_now(Submission.objects.get()).status == "passed"
