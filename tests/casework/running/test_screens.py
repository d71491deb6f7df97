import pytest
from playwright.sync_api import expect

from casework.models import CaseRun
from civi.jobs.drain import Drain
from tests.browser import assert_accessible, background_work
from tests.casework.factories import REFERENCE, make_packet, release_cases
from tests.casework.running.scripted import bash, finalize, in_turn
from tests.factories import client_for
from tests.standins.services import error

pytestmark = pytest.mark.usefixtures("bubblewrap")

SETTINGS = {"repeats": 1, "minutes": 60, "reasoning_effort": "high", "max_steps": 300, "max_tokens": 32000}
SETTINGS |= {"grading_seconds": 300, "concurrency": 1}


def test_a_researcher_estimates_starts_and_follows_a_run(open_page, study, lead, llm, civi):
    release_cases(study, [make_packet("one"), make_packet("two")])
    llm.respond = in_turn(bash("ls records"), finalize(**REFERENCE))
    page = open_page(lead)
    page.goto(study.url("case-runs:list"))
    page.get_by_role("link", name="New run").click()
    for model in ("builtin/nothing", "vendor/model"):
        page.get_by_label(model).check()
    # Two cases at $1 and $4 a million tokens: 48,400 in and 2,400 out each, or 3,570,000 and 60,000.
    expect(page.locator("#estimate")).to_contain_text("4 in 2 runs Cost $0.12 to $7.62")
    assert_accessible(page)
    page.get_by_role("button", name="Start").click()
    with background_work():
        page.get_by_text("Finished", exact=True).wait_for(timeout=60_000)
    expect(page.get_by_role("row", name="vendor/model").locator("td + td")).to_have_text(["2", "0", "0", "0", "0"])
    expect(page.get_by_role("row", name="builtin/nothing").locator("td + td")).to_have_text(["0", "0", "2", "0", "0"])
    assert "0 attempts in 1 run. Cost: free." in civi("cases", "run", "--model", "vendor/model", "--estimate")


def test_a_mistyped_model_is_named_left_out_and_removed(study, lead, llm):
    release_cases(study)
    right = in_turn(finalize(**REFERENCE))
    llm.respond = lambda request: error(404) if request.body["model"] == "vendor/typo" else right(request)
    client = client_for(lead)
    client.post(study.url("case-runs:new"), SETTINGS | {"models": "vendor/typo vendor/model", "max_cost": 5})
    Drain().run()
    job, typo = study.jobs.get(), CaseRun.objects.get(model="vendor/typo")
    assert (job.state, job.subject) == ("paused", "vendor/typo")
    assert client.get(study.url("case-runs:new"), {"like": typo.pk}).context["form"].initial["max_cost"] <= 5
    client.post(study.url("case-runs:leave-out", job.pk), {"model": "vendor/typo"})
    Drain().run()
    for run in CaseRun.objects.all():
        client.post(study.url("case-runs:remove", run.pk))
    (tally,) = client.get(study.url("case-runs:list")).context["tallies"]
    assert (tally.run.model, tally.counts["passed"]) == ("vendor/model", 1)


def test_a_setting_out_of_range_is_refused_and_the_typing_kept(study, lead):
    release_cases(study)
    page = client_for(lead).post(study.url("case-runs:new"), SETTINGS | {"models": "builtin/nothing", "minutes": 0})
    assert "must be from 0.01 to 1,440" in page.text
    assert not CaseRun.objects.exists()
