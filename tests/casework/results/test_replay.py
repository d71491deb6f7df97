"""Replays, and which records an attempt opened."""

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from casework.models import CaseAttempt
from casework.packets.labels import set_disclosed
from casework.results.opening import opened_by
from casework.results.publishing import saved_replay
from tests.browser import assert_accessible
from tests.casework.factories import REFERENCE, SCHEMA, add_case, make_packet, release_cases
from tests.casework.results.planted import THOUGHTS, plant, release_of, work
from tests.casework.running.scripted import finalize, in_turn
from tests.factories import client_for, make_member
from tests.standins.services import filtered, searches, tool_call

PATHS = ["notes.txt", "a/notes.txt", "b/notes.txt", "a/pay slip.pdf", "b/old-notes.txt"]
OPEN_SCHEMA = {"properties": SCHEMA["properties"] | {"notes": {"type": "string"}}}


@pytest.mark.parametrize(
    ("command", "named", "perhaps"),
    [
        ("cat a/notes.txt", ["a/notes.txt"], []),
        ("cat ./notes.txt b/old-notes.txt.bak", ["notes.txt"], []),
        ("cd a && pdftotext pay\\ slip.pdf -", ["a/pay slip.pdf"], []),
        ("ls -l a/notes.txt b/*; find . -name '*.pdf'", [], []),
        ("head b/*.txt", [], ["b/notes.txt", "b/old-notes.txt"]),
        ("grep credit * 2>/dev/null", [], PATHS),
        ("for name in *; do head $name; done", [], PATHS),
        ("python3 -c 'from math import *; print(45 * 0.2, (1 + 2)*(3), 2 ** 3, \"-\" * 40)'", [], []),
        ("grep -rn credit .", [], PATHS),
    ],
)
def test_what_a_command_opened(command, named, perhaps):
    assert opened_by({"name": "bash", "arguments": {"command": command}}, "", PATHS) == (set(named), set(perhaps))


def test_a_read_that_failed_and_a_citation_open_nothing():
    assert not opened_by({"name": "read", "arguments": {"path": PATHS[3]}}, "This is not a text file.", PATHS).named
    assert not opened_by({"name": "finalize_case", "arguments": {"source": PATHS[0]}}, "", PATHS).named


@pytest.mark.parametrize("text", ["Errors in the March invoice", "Error: disk full\nRetried at noon"])
def test_a_record_that_starts_like_an_error_is_opened(text):
    assert opened_by({"name": "read", "arguments": {"path": PATHS[0]}}, text, PATHS).named == {PATHS[0]}


@pytest.mark.usefixtures("bubblewrap")
def test_the_list_and_the_replay_say_why_an_attempt_did_not_pass(civi, study, lead, llm):
    release_cases(study)
    scripts = {
        "vendor/filtered": in_turn(filtered()),
        "vendor/garbled": in_turn(searches(tool_call(name="bash", arguments='{"command": "cut off'))),
    }
    llm.respond = lambda request: scripts[request.body["model"]](request)
    with pytest.raises(CommandError, match="unscored"):
        civi("cases", "run", "--model", *scripts, "--max-steps", 1)
    client, (stopped, garbled) = client_for(lead), CaseAttempt.objects.order_by("run__model")
    listed = client.get(study.url("case-results:attempts")).text
    assert "Ran out of steps" in listed and "Not finished" in listed
    assert "content filter" in client.get(study.url("case-results:attempt", stopped.pk)).text
    assert "cut off" in client.get(study.url("case-results:attempt", garbled.pk), {"step": 2}).text


@pytest.mark.usefixtures("bubblewrap")
def test_a_saved_replay_has_the_answers_fields_and_no_thoughts_among_them(civi, study, llm):
    release_cases(study, [make_packet(schema={"type": "object", "allOf": [OPEN_SCHEMA]})])
    llm.respond = in_turn(finalize(**REFERENCE, notes=f"<think>{THOUGHTS[2]}", reasoning=THOUGHTS[3]))
    civi("cases", "run", "--model", "vendor/model")
    attempt = CaseAttempt.objects.get()
    set_disclosed(study=study, cases=[attempt.case], disclosed=True, by=None)
    call, end = (saved_replay(attempt=attempt, steps=[number], by=None) for number in (2, 3))
    assert "<pre>1250</pre>" in call and "&quot;amount&quot;: 1250" in end
    assert [text for text in THOUGHTS if text in call + end] == []


def test_someone_who_may_have_to_solve_the_case_sees_no_replay_or_bundle(study):
    attempt = plant(release_of(study, "a"), "a", "P").attempts.get()
    add_case(study, code="case-00", title="Revised", validated=False)
    client = client_for(make_member(study, "researcher", "validator"))
    for route in [
        ("case-results:attempt", attempt.pk),
        ("case-results:save-replay", attempt.pk),
        ("case-files:bundle",),
    ]:
        assert client.get(study.url(*route)).status_code == 403


@pytest.mark.usefixtures("bubblewrap")
def test_step_through_an_attempt_and_save_it(open_page, civi, study, lead, llm, tmp_path):
    work(civi, study, llm)
    attempt, page = CaseAttempt.objects.get(), open_page(lead)
    page.goto(study.url("case-results:cases"))
    page.get_by_role("link", name="Failed").click()
    main = page.locator("main")
    expect(page.locator(".card", has_text="Records never opened: 1 of 3")).to_contain_text("records/credit.txt")
    expect(page.locator(".grade")).to_contain_text("1250")
    assert_accessible(page)
    shown = ["What do we pay?", THOUGHTS[1], "Paving", "Made outbox/memo.txt", "+ Final <b>"]
    for number, (key, text) in enumerate(zip(["f", "j", "ArrowRight", "j", "j"], shown, strict=True), 1):
        page.keyboard.press(key)
        page.wait_for_url(f"**/?step={number}")
        expect(main.locator(".frame")).to_contain_text(text)
    assert_accessible(page)

    refused = page.request.get(f"{study.url('case-results:save-replay', attempt.pk)}?step=1")
    assert (refused.status, "not marked as disclosed" in refused.text()) == (409, True)
    set_disclosed(study=study, cases=[attempt.case], disclosed=True, by=lead)
    page.reload()
    page.get_by_role("button", name="Save as a file").click()
    page.get_by_label("Every step").uncheck()
    for label in ("1. The assignment", "2. read", "3. bash", "5. edit"):
        page.get_by_label(label).check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(saved := tmp_path / "replay.html")
    assert [text for text in [*THOUGHTS, "Step 4 of", "/static/", "/studies/"] if text in saved.read_text()] == []
    page = open_page(offline=True)
    page.goto(saved.as_uri())
    for number in (2, 3, 5):
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("heading", level=2)).to_contain_text(f"Step {number} of 7")
    expect(page.locator("del")).to_be_visible()


def test_name_use_and_remove_a_scope_and_hide_a_run(study, lead):
    run, client = plant(release_of(study, "aabb"), "a", "PPFF"), client_for(lead)
    scopes, leaderboard = study.url("case-results:scopes"), study.url("case-results:leaderboard")
    assert "at least one function or tag" in client.post(scopes, {"name": "Pay"}).text
    client.post(scopes, {"name": "Pay", "functions": "Pay"})
    assert "already a scope" in client.post(scopes, {"name": " Pay", "tags": "public"}).text
    assert "a passed 2 of 2 decided attempts" in client.get(leaderboard, {"scope": "Pay"}).text
    assert 'name="scope" value="Pay"' in client.get(leaderboard, {"scope": "Pay"}).text.partition('id="downloads"')[0]
    assert "scope=Pay" in client.post(study.url("case-results:hide-run", run.pk), {"scope": "Pay"}).url
    client.post(study.url("case-results:scope-remove", study.case_scopes.get().pk))
    assert client.get(leaderboard, {"scope": "Pay"}).status_code == 409
    for hidden, is_shown in [("yes", False), ("no", True)]:
        page = client.post(study.url("case-results:hide-run", run.pk), {"hidden": hidden}, follow=True)
        assert ("a passed 2 of 4" in page.text) == is_shown
