import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError

from casework.publishing import _results as case_results
from casework.results import publishing as replays
from civi.errors import Refused
from evaluation.publishing import _results as question_results
from tests import factories, made_up_answers
from tests.browser import assert_accessible
from tests.publishing import marked_study
from tests.publishing.marked_study import AUTHOR, CREDIT, NEVER, files_in, leaks, marker
from validation.judging.catch_rates import CatchRates
from validation.models import PlantedFault


def secrets_of(marked):
    """A site has no question and no key at all."""
    of_questions = [marker(what, n) for n in range(6) for what in ("stem", "gold", "quote")]
    of_keys = [marker(what, n) for n in range(3) for what in ("key", "check")]
    return [*NEVER.values(), *marked.held, *of_questions, *of_keys, marker("case", marked.undisclosed)]


def write_site(civi, marked, folder, *options):
    civi("publish", "site", "--output", folder, "--replay", marker("case", marked.shown), *options)
    return files_in(folder)


def test_a_site_has_every_benchmark_and_nothing_private(civi, marked, tmp_path):
    files = write_site(civi, marked, tmp_path / "site")

    assert leaks(files, secrets_of(marked)) == []
    pages = {path: BeautifulSoup(content, "lxml") for path, content in files.items() if path.endswith(".html")}
    (replay,) = pages.keys() - {
        f"{name}.html" for name in ("index", "questions", "open-questions", "office", "analysis")
    }
    assert marker("case", marked.shown) in pages[replay].text and "The grade: failed" in pages[replay].text
    assert all(text in pages["index.html"].text for text in (AUTHOR, CREDIT, "CC BY 4.0", "@misc{", "Civic <b>& 100%"))
    assert "acme/large answers 66.7% of 12 questions" in pages["index.html"].text
    assert all(text in pages["questions.html"].text for text in ("Held back: 6 of 18", "Leaderboard: Closed book"))
    methods = ("2 validators caught", "2 validators finished it", "1 came from a paid platform", "1 excluded")
    assert all(text in pages["questions.html"].text for text in (*methods, "Failure modes by language"))
    assert "People: Baseline 1" in pages["office.html"].text
    assert b"Published, n" in files["figures/questions/held-back.csv"]
    for path, page in pages.items():
        assert not page.select("[src], link, form")
        links = {link["href"].partition("#")[0] for link in page.select("a:not([href^=http])")} - {""}
        assert all(((tmp_path / "site" / path).parent / link).is_file() for link in links)


@pytest.mark.one_database
def test_the_search_for_markers_finds_what_a_careless_site_would_show(civi, marked, tmp_path, monkeypatch):
    monkeypatch.setattr(question_results, "_PUBLIC", "suspects missed-pages domains")
    monkeypatch.setattr(case_results, "_PUBLIC", "leaderboard runs cases checks")
    page = replays._page
    monkeypatch.setattr(replays, "_page", lambda replay, frames, **_: page(replay, frames))
    monkeypatch.setattr(CatchRates, "described", lambda rates: f"{rates.named()} {PlantedFault.objects.get().changes}")
    made_up_answers.make_run(marked.questions, "acme/small", "C" * 12, label=f"for {NEVER['lead']}")

    found = leaks(write_site(civi, marked, tmp_path / "site", "--allow-names"), secrets_of(marked))

    assert set(found) >= {NEVER[what] for what in ("lead", "check's note", "own system's address", "hidden run")}
    assert set(found) >= {NEVER[what] for what in ("validator", "second validator", "planted fault")}
    assert set(found) >= {marker("key", marked.shown), marker("case", marked.held_office)}
    assert all(any(one.startswith(what) for one in found if one in marked.held) for what in ("zzpage", "zzstem"))


def test_a_site_is_refused_a_private_replay_or_a_typed_name(civi, marked, tmp_path):
    attempts = marked.cases.runs.get(hidden=True).attempts
    hidden = attempts.get(case__code=marker("case", marked.shown)).pk
    for wanted in (marker("case", marked.undisclosed), marker("case", marked.held_office), hidden):
        with pytest.raises(CommandError, match=f"No replay of {wanted} can be published"):
            civi("publish", "site", "--output", tmp_path / "site", "--replay", wanted)
    with pytest.raises(Refused, match="held back"):
        replays.saved_replay(attempt=attempts.get(case__code=marker("case", marked.held_office)), steps=[1], by=None)
    made_up_answers.make_run(marked.questions, "acme/small", "+" * 12, label=f"for {NEVER['lead']}")
    with pytest.raises(CommandError, match=f"would name the member {NEVER['lead']}"):
        civi("publish", "site", "--output", tmp_path / "site")
    assert not any(tmp_path.iterdir()) and not marked.study.splits.filter(is_final=True).exists()

    civi("publish", "credits", "--author", NEVER["lead"])
    assert "Wrote 4 leaderboards and 0 replays" in civi("publish", "site", "--output", tmp_path / "site")


def test_a_site_keeps_warnings_and_leaves_out_advice_for_the_team(civi, study, tmp_path, monkeypatch):
    made_up_answers.make_run(factories.make_release(study), "acme/small", "+++")
    monkeypatch.setattr("evaluation.measures.staleness.stale_count", lambda release: 2)
    assert "freeze a new release" in civi("report")
    civi("publish", "site", "--output", tmp_path / "site")
    files = files_in(tmp_path / "site")
    assert b"2 stale questions" in files["index.html"]
    assert leaks(files, ["freeze a new release"]) == []


def test_a_study_without_results_has_no_site(civi, study, tmp_path):
    factories.make_release(study)
    with pytest.raises(CommandError, match="no results to publish"):
        civi("publish", "site", "--output", tmp_path / "site")


def test_a_lead_publishes_in_the_browser_and_a_reader_opens_the_folder_on_a_phone(open_page, tmp_path):
    marked = marked_study.build()
    page = open_page(marked.lead)
    page.goto(marked.study.url("settings"))
    page.get_by_role("link", name="Authors, licence and citation").click()
    page.get_by_label("Authors").fill("Bo Sample")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="publications").click()
    questions = page.get_by_role("region", name="Questions: release v1")
    questions.get_by_label("Per cent").fill("50")
    questions.get_by_role("button", name="Draw").click()
    questions.get_by_text("Held back: 9 of 18 questions").wait_for()
    page.get_by_label("acme/large: failed").check()
    for button in ("Download the questions", "Download the site"):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).extractall(tmp_path)
    assert "Bo Sample" in (tmp_path / "civic-b-100-v1-questions/README.md").read_text()

    for scheme in ("light", "dark"):
        reader = open_page(viewport={"width": 360, "height": 740}, color_scheme=scheme, offline=True)
        reader.goto((tmp_path / "civic-b-100-site/index.html").as_uri())
        for link in ("Search questions", "Office assignments", "acme/large on", "Results"):
            reader.get_by_role("link", name=link).first.click()
            reader.wait_for_load_state()
            assert reader.evaluate("document.documentElement.scrollWidth") <= 360
        assert_accessible(reader)
