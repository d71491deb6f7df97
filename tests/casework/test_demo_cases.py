"""The cases that `civi demo` adds."""

import json

import pytest
from django.urls import reverse

from casework.authoring.drafts import built
from casework.models import CaseDraft, Step
from casework.results.selection import select
from casework.review.cases import cases_open_to
from casework.review.referrals import referrals_open_to
from civi.models import Job, Study
from tests.factories import client_for

pytestmark = pytest.mark.one_database


@pytest.mark.usefixtures("bubblewrap")
def test_the_demo_loads_without_a_sandbox_and_gets_its_replays_once_there_is_one(civi, lead, settings, monkeypatch):
    settings.SANDBOX_IMAGE = "not-probed-yet"
    client = client_for(lead)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        home = client.post(reverse("load-demo"), follow=True).text
    assert "have not worked the demo’s office cases" in home
    assert "install bubblewrap" in home
    demo = Study.objects.get(is_demo=True)
    assert not Step.objects.filter(attempt__case__kind="office").exists()

    first, second = (demo.members.get(name=f"Demo validator {letter}") for letter in "AB")
    assert [case.family for case in cases_open_to(first)[0] if case.kind == "office"] == ["foia-fees"]
    assert len(referrals_open_to(first)) == len(referrals_open_to(second)) == 1
    assert list(built(CaseDraft.objects.get()).problems.values()) == ["Share of the invoice: Enter the right answer."]
    release = demo.case_releases.get()
    assert release.items.filter(reviewed_here=True).count() == 1
    take = demo.url("case-baseline:take-demo", release.baselines.get(kind="office").pk)
    assert "Demo study" in client.post(take, follow=True).text

    assert "have not worked" not in civi("demo")
    report = json.loads(civi("cases", "report", "--format", "json", "--study", demo.name))
    statuses = ("passed", "failed", "incomplete", "awaiting_review", "unscored")
    assert {run["model"]: [run[one] for one in statuses] for run in report["runs"] if run["kind"] == "office"} == {
        "builtin/interest-examiner": [2, 0, 2, 0, 0],
        "builtin/first-values": [0, 4, 0, 0, 0],
        "builtin/nothing": [0, 0, 4, 0, 0],
        "builtin/made-up-submissions": [0, 1, 2, 1, 0],
    }
    selection = select(release, kind="office")
    assert (selection.setups[0].name, selection.ranked) == ("builtin/interest-examiner", [])
    passed = {model["name"]: model["pass_rate"]["value"] for model in report["analysis"]["models"]}
    assert passed["builtin/careful-analyst"] == 1 > passed["builtin/hasty-analyst"] > passed["builtin/always-direct"]
    assert [gain["mean_score"]["gain"]["value"] for gain in report["analysis"]["memory_gains"]] == [0]
    jobs = Job.objects.count()
    civi("demo")
    assert Job.objects.count() == jobs
