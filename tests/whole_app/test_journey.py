"""The whole pipeline through the screens, on the demo’s pages and on real ones."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import background_work
from tests.factories import make_member, make_study
from tests.sample_studies import on_each_sample, verdict, write_lines

pytestmark = on_each_sample

JOB_TIMEOUT = 60_000
FLAG = "concrete_consequence"
CONDITIONS = ["agentic", "closed-book", "rag"]


def go_to(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section, exact=True).first.click()


def follow_next_action(page, study, title):
    page.goto(study.url("home"))
    page.get_by_role("region", name=title).get_by_role("link").click()


def upload(page, files):
    go_to(page, "Import and export")
    page.get_by_label("Files", exact=True).set_input_files(files)
    page.get_by_role("button", name="Preview the import").click()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("heading", name="Imported").wait_for()


def work_off(page, button):
    page.get_by_role("button", name=button).click()
    running = page.locator(".badge", has_text="Running").first
    running.wait_for()
    with background_work():
        running.wait_for(state="detached", timeout=JOB_TIMEOUT)


def judge_a_cell(page, study, *, flag_first):
    """Judges the first cell of this validator's queue by keyboard and hands it in. Returns its questions' stems."""
    follow_next_action(page, study, "Judge 60 questions")
    stems, stem = [], page.locator("#stem")
    finished = page.get_by_role("heading", name="Every question is judged")
    expect(stem).to_be_focused()
    while not finished.count():
        stems.append(stem.inner_text())
        for key in ["2", "Enter"] if flag_first and len(stems) == 1 else ["a"]:
            page.keyboard.press(key)
        page.locator("#stem:focus").filter(has_not_text=stems[-1]).or_(finished).wait_for()
    page.wait_for_load_state()
    page.keyboard.press("f")
    page.get_by_role("heading", name="Handed in").wait_for()
    return stems


def only_row(page, title):
    """The figures of an exhibit's one model by column heading, without their intervals."""
    exhibit = page.get_by_role("region", name=title, exact=True)
    exhibit.wait_for()
    cells = exhibit.locator("tbody th, tbody td").all_text_contents()
    headings = [" ".join(text.split()) for text in exhibit.locator("thead th").all_text_contents()]
    return dict(zip(headings, ["".join(cell.split()[:1]) for cell in cells], strict=True))


@pytest.mark.every_database
def test_pages_go_from_an_upload_to_the_figures_that_the_report_gives(open_page, civi, sample, tmp_path):
    study = make_study()
    lead = open_page(make_member(study, "lead"))
    ann, bob = (open_page(make_member(study, "validator", name=name)) for name in ("Ann", "Bob"))
    lead.goto(study.url("home"))
    with sample.served_on_loopback(tmp_path) as files:
        upload(lead, files)
        follow_next_action(lead, study, f"Fetch {sample.selected_pages} pages")
        work_off(lead, f"Fetch {sample.selected_pages} missing")
    assert study.questions.filter(quotes_found=True).count() == 60

    by_keys = judge_a_cell(ann, study, flag_first=True)
    assert judge_a_cell(bob, study, flag_first=False) == by_keys
    rest = [question for question in sample.questions if not any(question["question"] in stem for stem in by_keys)]
    assert 0 < len(rest) == 60 - len(by_keys)
    verdicts = [
        verdict(question, name, FLAG if question in rest[:2] else "") for name in ("Ann", "Bob") for question in rest
    ]
    upload(lead, write_lines(tmp_path / "verdicts.jsonl", verdicts))

    # Both flagged two questions and Ann a third, so they agree on 59 of 60 and both accept 57.
    go_to(ann, "Agreement")
    chance = (57 * 58 + 3 * 2) / 60**2
    figures = {"Raw agreement": "98.3%", "Retained": "95.0%", "Cohen’s κ": f"{(59 / 60 - chance) / (1 - chance):.3f}"}
    for name, figure in figures.items():
        expect(ann.locator(".stats > div", has_text=name)).to_contain_text(figure)

    researcher = open_page(make_member(study, "researcher"))
    researcher.goto(study.url("home"))
    go_to(researcher, "Releases")
    researcher.get_by_label("Name", exact=True).fill("v1")
    researcher.get_by_role("button", name="Freeze 57 questions").click()
    researcher.wait_for_url("**/releases/*/")
    follow_next_action(researcher, study, "Evaluate a model")
    researcher.get_by_label("builtin/searcher").check()
    for label in ("Agentic search:", "Closed book:", "RAG:", "Local:"):
        researcher.get_by_label(label).check()
    researcher.get_by_label("Diagnose the failures").uncheck()
    expect(researcher.locator("#estimate")).to_contain_text("171 in 3 runs")
    work_off(researcher, "Start")
    follow_next_action(researcher, study, "Diagnose")
    work_off(researcher, "Diagnose")

    runs = {run["condition"]: run for run in json.loads(civi("report", "--format", "json"))["runs"]}
    assert {condition: run["scored"] for condition, run in runs.items()} == dict.fromkeys(CONDITIONS, 57)
    for condition, run in runs.items():
        researcher.goto(f"{study.url('dashboards:leaderboard')}?condition={condition}")
        row = only_row(researcher, "Leaderboard")
        assert (row["Accuracy"], row["Scored"], row["Unscored"]) == (f"{run['accuracy']:.1%}", "57", "0")
    arise, failures = runs["agentic"]["arise"], 57 - runs["agentic"]["correct"]
    assert failures == sum(arise.values()) > arise["undiagnosed"] == 0
    follow_next_action(researcher, study, "Read the results")
    go_to(researcher, "Diagnosis")
    row = only_row(researcher, "Failure modes")
    assert {mode: int(row[mode.replace("_", " ").capitalize()]) for mode in arise} == arise
