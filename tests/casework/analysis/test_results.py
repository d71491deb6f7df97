"""The results of a scripted model that is careful only with the memory, beside an office run and the floors."""

import json
import shutil
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest
from django.http import QueryDict
from playwright.sync_api import expect

from casework.analysis import agents
from casework.analysis.tasks.making import make_tasks
from casework.models import CaseAttempt
from casework.results import catalogue, figures
from casework.results.attempts import list_attempts
from casework.results.selection import select
from tests.browser import assert_accessible, background_work
from tests.casework.analysis.drawn_bundles import drawn_bundle
from tests.casework.analysis.working import analyst_model
from tests.casework.factories import add_case, make_packet, release_cases
from tests.casework.files.test_bundle import findings_after
from tests.factories import client_for, make_member


def respond(request):
    return analyst_model(request, agents.careful if "Evidence memory" in json.dumps(request.body) else agents.hasty)


def bootstrap(values, contracts):
    """Plainly, with another generator."""
    clusters = [[value for value, own in zip(values, contracts, strict=True) if own == one] for one in set(contracts)]
    drawn = np.random.default_rng(1).integers(len(clusters), size=(4000, len(clusters)))
    means = [np.mean([value for at in row for value in clusters[at]]) for row in drawn]
    return pytest.approx(np.percentile(means, [2.5, 97.5]), abs=0.05)


def test_results_add_up_link_to_their_attempts_and_verify(
    civi, study, lead, llm, tmp_path, django_assert_max_num_queries
):
    tasks = make_tasks([drawn_bundle(), drawn_bundle(city="Otherton")], count=24)
    release = release_cases(study, [make_packet(), *(task.packet for task in tasks)])
    llm.respond = respond
    civi("cases", "run", "--kind", "analysis", "--model", "vendor/model", "builtin/always-refuse")
    civi("cases", "run", "--kind", "analysis", "--model", "vendor/model", "--memory", "tsm")
    skipped = next(task for task in tasks if sum(other.cluster == task.cluster for other in tasks) > 1)
    handed_in = [{"id": task.id, "submission": task.truth["reference"]} for task in tasks if task is not skipped]
    wrong = next(line for line in handed_in if line["submission"]["structured_result"].get("ranking"))
    wrong["submission"]["structured_result"]["ranking"] = [{"unit": "1", "value": 1}]
    (tmp_path / "theirs.jsonl").write_text("\n".join(map(json.dumps, handed_in)))
    civi("cases", "grade", tmp_path / "theirs.jsonl", "--model", "theirs")

    report = json.loads(civi("cases", "report", "--format", "json"))
    runs = {run["name"]: run for run in report["runs"] if run["kind"] == "analysis"}
    models = {model["name"]: model for model in report["analysis"]["models"]}
    assert list(models) == ["vendor/model (memory tsm)", "theirs (imported)", "vendor/model", "builtin/always-refuse"]
    plain, contracts = runs["vendor/model"], [task.cluster for task in tasks]
    scores = [plain["results"][task.id]["score"] for task in tasks]
    assert (runs["vendor/model (memory tsm)"]["passed"], len(plain["results"])) == (24, 24) and 0 < plain["passed"] < 24
    assert plain["pass_rate_ci"] == bootstrap([score == 1 for score in scores], contracts)
    unseen = 1.96**2 / (len(set(contracts)) + 1.96**2)
    assert runs["vendor/model (memory tsm)"]["pass_rate_ci"] == pytest.approx([1 - unseen, 1], abs=1e-4)
    assert runs["builtin/always-refuse"]["pass_rate_ci"] == pytest.approx([0, unseen], abs=1e-4)
    assert plain["mean_score_ci"] == bootstrap(scores, contracts) == models["vendor/model"]["mean_score"]["ci"]
    for fact in ("capability", "city", "framing", "outcome", "difficulty"):
        for value, stated in models["vendor/model"][f"by_{fact}"].items():
            own = [score for score, task in zip(scores, tasks, strict=True) if task.internal[fact] == value]
            assert (stated["mean_score"]["value"], stated["pass_rate"]["n"]) == (pytest.approx(np.mean(own)), len(own))
    (gain,) = report["analysis"]["memory_gains"]
    assert gain["mean_score"]["gain"]["ci"] == bootstrap([1 - score for score in scores], contracts)
    extra = (runs["vendor/model (memory tsm)"]["tokens"] - plain["tokens"]) / 24
    assert gain["tokens"]["gain"]["value"] == pytest.approx(extra) and extra > 0
    refusing, needed = models["builtin/always-refuse"], sum(task.contract.outcome == "refusal" for task in tasks)
    assert [(refusing[name]["value"], refusing[name]["n"]) for name in ("wrong_refusals", "missed_refusals")] == [
        (1, 24 - needed),
        (0, needed),
    ]
    assert refusing["same_verdict_across_framings"]["n"] == len({one for one in contracts if contracts.count(one) > 1})
    assert {kind: n for kind, n in models["theirs (imported)"]["failures"].items() if n} == {
        "left_out": 1,
        "not_traced": 1,
    }
    assert models["theirs (imported)"]["same_outcome_across_framings"]["value"] == 1
    assert sum(models["vendor/model"]["failures"].values()) == plain["failed"]
    assert (
        models["vendor/model (memory tsm)"]["result_figures_traced"]["value"]
        == 1
        > models["vendor/model"]["result_figures_traced"]["value"]
    )

    with django_assert_max_num_queries(10):
        selection = select(release, kind="analysis")
        exhibits = {slug: catalogue.exhibit(slug, selection) for slug in catalogue.EXHIBITS}

    def listed(entry):
        return len(list_attempts(selection, QueryDict(urlsplit(entry.url).query)).rows) if entry.url else 0

    assert all(listed(entry) == entry.value for row in exhibits["failures"].rows for entry in row[1:])
    assert all(listed(entry) == entry.n for row in exhibits["by-city"].rows[1::2] for entry in row[2:])
    assert [listed(entry) for entry in exhibits["refusals"].rows[-1][1:3]] == [24 - needed, needed]
    assert [listed(entry) for entry in exhibits["memory-gain"].rows[0][2:5]] == [24, 24, 48]
    numbers = [
        entry for one in exhibits.values() for row in one.rows for entry in row if entry.is_number and entry.value
    ]
    assert all(entry.url for entry in numbers)

    text = civi("cases", "report", "--kind", "analysis")
    assert all(title in text for title in ("By capability", "The memory’s gain", "Why attempts failed", "bootstrap"))
    client = client_for(lead)
    assert "Extra tokens" in client.get(study.url("case-results:download"), {"exhibit": "memory-gain"}).text
    assert "/case-results/?" in client.get(study.url("case-results:memory"), {"kind": "office"}).url
    attempt = CaseAttempt.objects.filter(run__memory="tsm").first()
    study.disclosures.create(code=attempt.case.code)
    saved = client.get(study.url("case-results:save-replay", attempt.pk), {"step": range(1, 20)}).text
    assert all(text in saved for text in ("The memory after this step", "Where it came from", "Figures traced"))
    civi("cases", "export", "bundle", "--keys", "--output", tmp_path / "bundle.zip")
    assert "chains of 72 attempts are whole" in civi("verify", tmp_path / "bundle.zip")
    shutil.unpack_archive(tmp_path / "bundle.zip", tmp_path / "bundle")
    relabelled = ("runs.jsonl", lambda runs: [run.update(memory="none") for run in runs])
    assert "not made with this run’s memory" in findings_after(tmp_path / "bundle", relabelled)


def test_results_that_are_all_alike_do_not_claim_certainty():
    gains = [("a", 0.8), ("a", 0.8), ("b", 0.8)]
    assert figures.resampled(gains, within=(-1, 1)).interval == pytest.approx((-0.384, 0.932), abs=1e-3)
    assert figures.resampled(gains, within=None).interval is None


def test_lists_by_private_labels_are_hidden_from_whoever_may_have_to_solve_a_task(study, lead):
    (task,) = make_tasks([drawn_bundle()], count=1)
    release_cases(study, [task.packet])
    add_case(study, replace(task.packet, title="Revised"), validated=False)
    url, blind = study.url("case-results:attempts"), client_for(make_member(study, "researcher", "validator"))
    assert [blind.get(url, query).status_code for query in ({}, {"outcome": "direct"}, {"mark": "answerable"})] == [
        200,
        403,
        403,
    ]
    assert client_for(lead).get(url, {"outcome": "direct"}).status_code == 200


@pytest.mark.one_database
def test_a_researcher_runs_with_the_memory_and_follows_a_figure_to_its_step(open_page, study, lead):
    task = next(task for task in make_tasks([drawn_bundle()], count=12) if task.contract.operation == "trend")
    release_cases(study, [task.packet])
    page = open_page(lead)
    page.goto(study.url("case-runs:new"))
    page.get_by_label("builtin/hasty-analyst").check()
    page.get_by_label("Evidence memory").select_option("TSM")
    page.get_by_role("button", name="Start").click()
    with background_work():
        page.get_by_text("Finished", exact=True).wait_for(timeout=60_000)
    assert CaseAttempt.objects.get().run.memory == "tsm"
    page.goto(study.url("case-results:leaderboard"))
    assert page.get_by_label("Leaderboard: table").evaluate("table => table.scrollWidth <= table.clientWidth")
    page.goto(study.url("case-results:failures"))
    assert_accessible(page)
    page.locator("#failures td[data-label='Unsupported figure'] a").click()
    page.get_by_role("link", name=task.id).click()
    expect(page.get_by_role("heading", name="Why it failed: unsupported figure")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="in value:")).to_contain_text("No tool result")
    page.get_by_role("listitem").filter(has_text="in earlier:").get_by_role("link").click()
    expect(page.get_by_role("cell")).to_have_text(str(task.contract.target["earlier"]))
    expect(page.get_by_text(f"Not yet covered, period: {task.contract.constraints['start']}")).to_be_visible()
    assert_accessible(page)
