import html
import io
import json
import re
import zipfile

import pytest
from django.core.management import CommandError

from casework.analysis.cities.bundle import FILES
from casework.analysis.cities.made_up import made_up_bundle
from casework.analysis.cities.stored import store_bundle
from casework.analysis.tasks.adding import add_tasks
from casework.analysis.tasks.contracts import CAPABILITIES, FRAMINGS
from casework.models import Case, CaseFile, Key
from casework.packets.labels import why_keys_are_hidden
from casework.packets.releases import select_for_release
from casework.packets.stored import packet_of
from casework.review.cases import cases_open_to, start_review
from civi.grouping import grouped
from civi.jobs.drain import Drain
from tests.casework.analysis.tasks.made import changed
from tests.casework.review.experts import review, validators
from tests.factories import client_for, make_member


@pytest.fixture
def city(study):
    return store_bundle(study=study, bundle=made_up_bundle(), by=None)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def reference_of(case):
    return json.loads(packet_of(case, with_key=True).private["reference.json"])


def test_tasks_go_from_a_bundle_to_records_a_release_grades_and_exports(civi, city, tmp_path):
    said = civi("city", "tasks", "--count", 14, "--seed", 2, "--validated", "--output", tmp_path)
    public, truth, internal = (lines(tmp_path / f"{name}.jsonl") for name in ("public", "truth", "internal"))
    assert [set(records[0]) for records in (public, truth, internal)] == [
        {"id", "question", "scope", "schema", "files"},
        {"id", "contract", "scorer", "reference"},
        {"id", "city", "capability", "framing", "outcome", "difficulty", "operation", "constraints"},
    ]
    assert [one["id"] for one in public] == [one["id"] for one in truth] == [one["id"] for one in internal]
    assert dict(Case.objects.values_list("code", "family")) == {one["id"]: one["contract"] for one in truth}
    answers = {json.dumps(one["reference"]["structured_result"]) for one in truth}
    assert f"14 tasks, {len({one['contract'] for one in truth})} contracts, {len(answers)} distinct answers" in said
    assert CaseFile.objects.values("blob").distinct().count() == len(FILES) == len(public[0]["files"])
    assert "14 unchanged" in civi("city", "tasks", "--count", 14, "--seed", 2)
    assert "Not reviewed here: 14" in civi("cases", "release", "v1")

    submissions = [{"id": one["id"], "submission": one["reference"]} for one in truth[1:]]
    submissions[0]["submission"] = {"value": 3}
    del submissions[1]["submission"]["analysis_brief"]["limitations"]
    (tmp_path / "theirs.jsonl").write_text("\n".join(map(json.dumps, submissions)))
    civi("cases", "grade", tmp_path / "theirs.jsonl", "--model", "theirs")
    (run,) = json.loads(civi("cases", "report", "--format", "json"))["runs"]
    assert (run["kind"], run["passed"], run["failed"], run["incomplete"]) == ("analysis", 11, 2, 1)
    assert run["results"][truth[2]["id"]]["score"] == 0.9

    civi("cases", "export", "public", "--output", tmp_path / "public")
    published = [path for path in (tmp_path / "public").rglob("*") if path.is_file() and "data" not in path.parts[-3:]]
    assert {path.name for path in published} == {"case.json", "manifest.json", "submission.schema.json"}
    text = "".join(path.read_text() for path in [*published, tmp_path / "public.jsonl"])
    assert not [word for word in (*CAPABILITIES, *FRAMINGS, "contract", "difficulty") if word in text]
    civi("cases", "export", "packets", "--output", tmp_path / "whole")
    assert civi("cases", "check", tmp_path / "whole").count(": sound") == 14
    assert "14 unchanged" in civi("cases", "add", tmp_path / "whole")
    civi("cases", "export", "bundle", "--keys", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")


def test_without_a_city_the_command_says_what_to_do(civi, study):
    with pytest.raises(CommandError, match="civi city build"):
        civi("city", "tasks")


def test_a_release_leaves_out_the_tasks_of_a_bundle_that_was_rebuilt(civi, study, city):
    civi("city", "tasks", "--count", 4, "--validated")
    store_bundle(study=study, bundle=changed(notes=["Rebuilt."]), by=None)
    civi("city", "tasks", "--count", 3, "--seed", 9, "--validated")
    assert len(select_for_release(study).taken) == 3
    assert "4 cases whose city’s bundle has since been rebuilt" in civi("cases", "release", "v1")
    store_bundle(study=study, bundle=made_up_bundle(), by=None)
    assert len(select_for_release(study).taken) == 4


def test_a_sample_is_seeded_and_the_release_says_which_tasks_were_reviewed(civi, study, city, lead):
    cases, (one, other) = [added.case for added in add_tasks(study=study, count=30, by=None)], validators(study)
    with pytest.raises(CommandError, match="from 0 to"):
        civi("city", "sample", 31)
    samples = []
    for seed in ("a", "b", "a"):
        Case.objects.update(validated_elsewhere=False)
        civi("city", "sample", 10, "--seed", seed)
        samples.append(cases_open_to(one)[0])
    assert samples[0] == samples[2] != samples[1]
    contracts = {case.family for case in samples[0]}
    assert len(contracts) == 10 and set(samples[0]) == {case for case in cases if case.family in contracts}
    assert {key.facts["capability"] for key in Key.objects.filter(case__in=samples[0])} == CAPABILITIES.keys()
    for validator in (one, other):
        review(samples[0][0], validator, answer=reference_of(samples[0][0]))
    assert f"here: 1. Not reviewed here: {30 - len(samples[0])}." in civi("cases", "release", "v1")
    release = study.case_releases.get()
    client = client_for(lead)
    listed = client.get(study.url("cases:list"), {"release": release.pk, "standing": "reviewed"})
    assert list(listed.context["page"]) == samples[0][:1]
    with zipfile.ZipFile(io.BytesIO(client.get(study.url("city-tasks:records")).getvalue())) as records:
        assert [len(records.read(name).splitlines()) for name in records.namelist()] == [30] * 3


def test_the_key_of_one_framing_counts_as_the_key_of_the_others(study, city):
    cases = [added.case for added in add_tasks(study=study, count=30, by=None)]
    first, second, *_ = max(grouped(cases, lambda case: case.family).values(), key=len)
    (one, other), both = validators(study), make_member(study, "researcher", "validator")
    for validator in (one, other):
        review(first, validator, answer=reference_of(first))
    assert why_keys_are_hidden(both, [first.code])
    assert start_review(case=second, by=one).solution.knowledge == "seen"
    assert not start_review(case=next(case for case in cases if case.family != first.family), by=one).solution.knowledge


def test_the_page_shows_why_no_task_can_be_made_and_no_sample_drawn(study, lead):
    client, url = client_for(lead), study.url("city-tasks:home")
    assert "no city yet" in client.post(url, {"count": 5, "seed": "0"}).text
    store_bundle(study=study, bundle=changed(families={}), by=None)
    job_url = client.post(url, {"count": 5, "seed": "0"}).url
    Drain().run()
    assert "two whole weeks" in client.get(job_url).text and not Case.objects.exists()
    assert "nothing to draw from" in client.post(url, {"sample-size": 1, "sample-seed": "0"}).text


def test_a_stale_page_does_not_label_tasks_that_were_made_meanwhile(study, lead, city):
    client, url = client_for(lead), study.url("city-tasks:home")
    add_tasks(study=study, count=3, by=None)
    state = html.unescape(re.search(r'name="page_state" value="(.*?)"', client.get(url).text)[1])
    add_tasks(study=study, count=3, seed=5, by=None)
    reply = client.post(url, {"sample-size": 1, "sample-seed": "0", "page_state": state})
    assert "changed while you had the page open" in reply.text
    assert not Case.objects.filter(validated_elsewhere=True).exists()
