"""The HTTP API, through its tokens. test_access.py walks its routes as every role."""

import io
import json
import re
import zipfile
from contextlib import closing

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from civi import accounts
from civi.errors import Refused
from civi.members import add_member, set_roles
from civi.models import ApiToken, Link
from tests import factories
from tests.browser import assert_accessible
from tests.casework.factories import REFERENCE, make_packet, release_cases
from tests.made_up_answers import make_questions, make_run
from tests.programs import ROOT


def reader(member):
    """`get(path)` asks with the member's token alone. A path without a leading slash is within their study."""
    client = Client(headers={"Authorization": f"Bearer {accounts.create_token(person=member.person, name='Mine')}"})

    def get(path, **query):
        return client.get(f"/api/v1{path}" if path[0] == "/" else f"/api/v1/studies/{member.study.slug}/{path}", query)

    return get


def two_months(study, name="v1"):
    release = make_questions(study, 8, per_page=2, name=name)
    return [
        make_run(release, "bot", marks, label=label) for label, marks in [("may", "++++++ww"), ("june", "++wwwwww")]
    ]


def run_on_cases(release, model, passing):
    run = release.runs.create(model=model, kind="office", imported=True, fingerprint=model)
    for number, case in enumerate(release.cases.order_by("code")):
        answer = REFERENCE if number < passing else REFERENCE | {"amount": 1}
        grade_now(freeze_submission(case=case, attempt=run.attempts.create(case=case), answer=answer))
    return run


def test_a_token_has_its_persons_roles_as_they_are_now(study, lead):
    member = factories.make_member(study, "researcher")
    get = reader(member)
    assert [(one["slug"], one["roles"]) for one in get("/studies").json()["items"]] == [(study.slug, ["researcher"])]
    assert get("report").status_code == 200

    set_roles(member=member, roles=["curator"], by=lead)
    assert (get("report").status_code, get("jobs").status_code) == (403, 200)
    set_roles(member=member, roles=[], by=lead)
    assert (get("/studies").status_code, get("jobs").status_code) == (401, 401)
    with pytest.raises(Refused, match="in no study"):
        accounts.create_token(person=member.person, name="Another")
    add_member(study=factories.make_study(), person=member.person, roles=["lead"])
    assert (get("/studies").json()["count"], get("jobs").status_code) == (1, 404)


def test_a_token_is_stored_hashed_and_only_its_person_or_a_reset_revokes_it(study, lead):
    member = factories.make_member(study, "researcher")
    secret = accounts.create_token(person=member.person, name="Mine")
    client, token = Client(headers={"Authorization": f"Bearer {secret}"}), ApiToken.objects.get()
    assert secret not in str([ApiToken.objects.values().get(), *study.events.values()])
    assert client.get(study.get_absolute_url()).status_code == 302
    assert factories.client_for(member).get("/api/v1/studies").status_code == 401

    factories.client_for(lead).post("/tokens/revoke/", {"token": token.pk})
    assert client.get("/api/v1/studies").status_code == 200
    accounts.reset_link(person=member.person, by=lead)
    accounts.reset_password(link=Link.objects.get(purpose="reset"), password="another long password")
    assert client.get("/api/v1/studies").status_code == 401


def test_questions_are_given_as_the_commands_give_them(study, lead, civi, tmp_path):
    may, june = two_months(study)
    get = reader(lead)
    listed = [(run["id"], run["label"], run["accuracy"], run["unscored"]) for run in get("runs").json()["items"]]
    assert listed == [(may.pk, "may", 0.75, 0), (june.pk, "june", 0.25, 0)]
    assert get("report").json() == json.loads(civi("report", "--format", "json"))
    assert get("report", format="html").text.strip() == civi("report", "--format", "html").strip()
    assert get("compare", a="may", b="june").json() == json.loads(civi("compare", "may", "june", "--format", "json"))
    assert [get("compare", a="may", b=june.pk, fail_on_drop=limit).json()["status"] for limit in (49.9, 50)] == [1, 0]
    civi("export", "answers", "--output", tmp_path / "answers.csv")
    assert get("exports/answers.csv").getvalue() == (tmp_path / "answers.csv").read_bytes()

    make_questions(study, 1, name="v2")
    assert [get("report", **query).json()["questions"] for query in ({}, {"release": "v1"})] == [9, 8]
    assert [get("runs", **query).json()["count"] for query in ({}, {"release": "v2"})] == [2, 0]


def test_cases_are_given_as_the_commands_give_them(study, lead, civi, tmp_path):
    release = release_cases(study, [make_packet(f"case-{n}", family=f"family-{n}") for n in range(4)])
    good, poor = run_on_cases(release, "good", 3), run_on_cases(release, "poor", 1)
    get = reader(lead)
    assert [(run["passed"], run["failed"]) for run in get("cases/runs").json()["items"]] == [(3, 1), (1, 3)]
    assert get("cases/report").json() == json.loads(civi("cases", "report", "--format", "json"))
    assert "<h1>" in get("cases/report", format="html").text
    (pair,) = get("cases/compare").json()["comparisons"]
    assert (pair["first"]["runs"], pair["second"]["runs"], pair["difference"]) == ([good.pk], [poor.pk], 0.5)
    civi("cases", "export", "results", "--output", tmp_path / "results.jsonl")
    assert get("cases/exports/results.jsonl").getvalue() == (tmp_path / "results.jsonl").read_bytes()
    for name, has_keys in ("public", False), ("packets", True):
        paths = zipfile.ZipFile(io.BytesIO(get(f"cases/exports/{name}.zip").getvalue())).namelist()
        assert ("case-0/private/checks.json" in paths) == has_keys


def test_a_verdict_stays_blind_until_both_are_handed_in(study, lead):
    first, second = (factories.make_member(study, "validator", "researcher") for _ in range(2))
    question, readers = factories.make_question(factories.make_page(study)), list(map(reader, (first, second, lead)))

    def who_reads_it():
        return [b"MY-NOTE" in get("exports/verdicts.jsonl").getvalue() for get in readers]

    factories.make_verdict(question, first, note="MY-NOTE")
    assert who_reads_it() == [True, False, False]
    factories.make_verdict(question, second)
    assert who_reads_it() == [True, True, True]


def test_lists_are_paged_in_a_constant_number_of_queries(study, lead):
    get, paths = reader(lead), ["/studies", "jobs", "releases", "runs", "cases/releases", "cases/runs"]

    def grow(number):
        add_member(study=factories.make_study(), person=lead.person, roles=["curator"])
        study.jobs.create(kind="fetch").tasks.create(kind="fetch", item=number)
        make_run(make_questions(study, 2, name=f"v{number}"), "bot", "+w", judge=f"judge {number}")
        run_on_cases(release_cases(study, [make_packet(f"case-{number}")], name=f"v{number}"), "bot", 1)

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert get(path).json()["items"]
        return len(made)

    grow(1)
    few = list(map(queries, paths))
    grow(2), grow(3)
    assert list(map(queries, paths)) == few

    pages = [get("releases", page_size=2, page=number).json() for number in (1, 2, 3)]
    assert [[one["name"] for one in page["items"]] for page in pages] == [["v1", "v2"], ["v3"], []]
    following = f"http://testserver/api/v1/studies/{study.slug}/releases?page_size=2&page=2"
    assert [(page["count"], page["next"]) for page in pages] == [(3, following), (3, None), (3, None)]


def test_every_error_is_json_that_names_its_cause(study, lead, monkeypatch):
    two_months(study)
    get = reader(lead)
    for response, status, cause in [
        (Client().get("/api/v1/studies"), 401, "Bearer"),
        (Client(headers={"Authorization": "Bearer é"}).get("/api/v1/studies"), 401, "Bearer"),
        (Client().post("/api/v1/studies"), 405, "read-only"),
        (Client().get("/api/v2/studies"), 404, "/api/v1/docs"),
        (get("/"), 404, "/api/v1/docs"),
        (get("/studies/other"), 404, "“other”"),
        (get("/studies/a%00"), 422, "null character"),
        (get(f"jobs/{'9' * 30}"), 404, "no job"),
        (get("report", release="v9"), 404, "The releases are “v1”"),
        (get("report", relase="v9"), 422, "relase: No such parameter"),
        (get("report", release="\0"), 422, "null character"),
        (get("runs", page_size=201), 422, "page_size"),
        (get("runs", page="9" * 30), 422, "page"),
        (get("compare", a="may"), 422, "b: Field required"),
        (get("compare", a="may", b="july"), 400, "“july”"),
        (get("compare", a="may", b="june", fail_on_drop="nan"), 422, "fail_on_drop"),
        (get("exports/secrets.csv"), 404, "answers"),
        (get("exports/answers.pdf"), 400, ".csv"),
        (get("exports/answers.csv", all=True, release="v1"), 400, "not both"),
        (get("cases/compare"), 400, "no release of cases"),
        (get("cases/report", scope="Pay"), 404, "“Pay”"),
        (reader(factories.make_member(study, "curator"))("exports/questions.csv"), 403, "researchers"),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text

    def locked(token):
        raise OperationalError("database is locked")

    monkeypatch.setattr(accounts, "hash_token", locked)
    response = Client(raise_request_exception=False, headers={"Authorization": "Bearer x"}).get("/api/v1/studies")
    assert (response.status_code, list(response.json())) == (503, ["detail"])


@pytest.mark.one_database
def test_the_notebook_in_the_docs_runs_against_a_live_server(site, study, lead, monkeypatch):
    two_months(study)
    monkeypatch.setenv("CIVI_URL", site)
    monkeypatch.setenv("CIVI_TOKEN", accounts.create_token(person=lead.person, name="Notebook"))
    (code,), notebook = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL), {}
    exec(code, notebook)
    with closing(notebook["api"]):
        assert list(notebook["runs"]["accuracy"]) == [0.75, 0.25]
        assert list(notebook["by_function"]["correct"]) == [0.75, 0.25]
        assert list(notebook["by_function"]["gold_retrieved"]) == [0.75, 0.25]
        assert notebook["comparison"]["status"] == 1
        assert len(list(notebook["every"](f"{notebook['study']}/runs?page_size=1"))) == 2


def test_a_person_makes_a_token_tries_it_in_the_reference_and_revokes_it(open_page, site, study, lead):
    page, asked = open_page(lead), []
    page.context.on("request", lambda request: asked.append(request.url))
    page.goto("/")
    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("Name").fill("<b>Laptop</b>")
    page.get_by_role("button", name="Make a token").click()
    secret = page.get_by_label("Copy your token").input_value()
    assert_accessible(page)

    reference = page.context.new_page()
    reference.goto("/api/v1/docs")
    reference.get_by_role("button", name="Authorize", exact=True).click()
    reference.get_by_role("textbox").fill(secret)
    reference.get_by_role("button", name="Apply credentials").click()
    reference.get_by_role("button", name="Close").last.click()
    reference.locator('[data-path="/api/v1/studies"]').click()
    reference.get_by_role("button", name="Execute").click()
    expect(reference.locator(".live-responses-table")).to_contain_text(study.slug)

    page.goto("/tokens/")
    assert secret not in page.content()
    page.get_by_role("button", name="Revoke <b>Laptop</b>").click()
    expect(page.get_by_text("You have none.")).to_be_visible()
    reference.get_by_role("button", name="Execute").click()
    expect(reference.locator(".live-responses-table")).to_contain_text("401")
    assert all(url.startswith((site, "data:", "blob:")) for url in asked)
