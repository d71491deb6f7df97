"""Hiding a run, keeping to a release, correcting a reading, and reading results on a phone."""

import re

from bs4 import BeautifulSoup
from playwright.sync_api import expect

from evaluation.results.catalogue import TOPICS
from evaluation.results.report import build_report
from tests.browser import assert_accessible
from tests.made_up_answers import make_questions, make_run


def test_a_hidden_run_leaves_the_results_and_can_come_back(study, client, release):
    make_run(release, "kept", "++++++++RGGG")
    trial = make_run(release, "trial", "RRRRRRRRRRRR")
    before, hide = build_report(study, release), study.url("dashboards:hide-run", trial.pk)
    for _ in range(2):
        assert "Show in results" in client.post(hide, {"hidden": "yes"}, follow=True).text
    report = build_report(study, release)
    assert ([run["model"] for run in report["runs"]], report["hidden_runs"]) == (["kept"], ["trial [agentic]"])
    assert report["retrieval_bound"]["pooled"] == 0.25
    board = client.get(study.url("dashboards:leaderboard")).text
    assert "trial" not in board and "1 run hidden" in board
    assert "12 answers" in client.get(study.url("dashboards:explorer"), {"run": trial.pk}).text
    assert study.events.filter(action="run.hidden").count() == 1
    client.post(hide, {"hidden": "no"})
    assert build_report(study, release) == before


def test_links_between_runs_and_results_keep_the_release(study, client, release):
    run = make_run(release, "m", "+R")
    make_questions(study, 2, name="v2")
    urls = [study.url(route) + "?release=v1" for route in ("dashboards:arise", "running:diagnose")]
    urls += [study.url("running:run", run.pk), study.url("dashboards:answer", run.answers.first().pk)]
    for url in urls:
        page = BeautifulSoup(client.get(url).text, "lxml")
        links = page.find_all("a", string=re.compile(r"^\s*(Runs|Results|Diagnosis|Explorer|Diagnose failures)\s*$"))
        assert len(links) >= 4 and all(link["href"].endswith("?release=v1") for link in links), url


def test_correcting_an_injected_reply_changes_the_label(study, researcher, release, open_page):
    answer = make_run(release, "m", "C").answers.get()
    page = open_page(researcher)
    page.goto(study.url("dashboards:answer", answer.pk))
    page.locator("li", has_text="Given the source page, it replied").get_by_text("Correct the reading").click()
    page.wait_for_url("**from=answer")
    for letter in "ach":
        page.keyboard.press(letter)
    page.keyboard.press("Enter")
    expect(page.locator("#label h2")).to_have_text("ARISE label: grounding")


def test_on_a_phone_no_value_is_scrolled_away_from_its_name(study, researcher, results, open_page):
    page = open_page(researcher, viewport={"width": 390, "height": 800})
    urls = [study.url(f"dashboards:{name}") for name in [*(topic.name for topic in TOPICS), "explorer"]]
    for url in [*urls, study.url("dashboards:question", results.questions.first().pk), urls[0]]:
        page.goto(url)
        frames = page.locator("html, .table, .chart-frame, .narrow-chart")
        assert frames.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)"), url
    expect(page.locator("#leaderboard .narrow-chart")).to_contain_text(
        re.compile(r"first \[[\d-]+, 1 of 12 replies ?unread\]41.7%")
    )
    assert_accessible(page)
