"""`civi cases run` against scripted models, through the real sandbox."""

import json

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casework.models import CaseAttempt, Grade, Step
from casework.receipts import step_digest
from casework.running import tasks
from casework.running.steps import steps_of
from civi.blobs import read_blob
from civi.models import Blob
from tests.casework.factories import FILES, REFERENCE, SCHEMA, make_packet, release_cases
from tests.casework.running.scripted import bash, calls, finalize, in_turn, the_attempt
from tests.standins.services import error, reply, searches, slow, tool_call

pytestmark = pytest.mark.usefixtures("bubblewrap")

RIGHT = finalize(**REFERENCE)


@pytest.fixture
def run(civi, study, llm):
    release_cases(study)

    def run_with(*replies, model="vendor/unlisted", options=()):
        llm.respond = in_turn(*replies)
        return civi("cases", "run", "--model", model, *options)

    return run_with


def chats(llm):
    return [request for request in llm.requests if request.method == "POST"]


def ending():
    submission = the_attempt().submission
    return submission.ending, submission.grades.get().status


def test_an_attempt_is_worked_recorded_frozen_and_graded_once(run, llm):
    script = [
        calls("read", path="assignment.eml"),
        bash("echo draft > outbox/memo.txt; cat records/credit.txt"),
        calls("edit", path="outbox/memo.txt", oldText="draft", newText="final"),
        finalize(decision="pay"),
        RIGHT,
    ]
    assert "1 passed, 0 failed, 0 incomplete, 0 awaiting review, 0 unscored" in run(*script)
    body, replies = chats(llm)[-1].body, chats(llm)[-1].tool_replies
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body["tools"]}
    assert (list(tools), tools["finalize_case"]) == (["bash", "read", "write", "edit", "finalize_case"], SCHEMA)
    assert (body["reasoning_effort"], "cache_control" in body) == ("high", False)
    assert "Subject: Invoice 17" in replies[0]
    assert replies[1] == "Credit of $250.00 against invoice 17."
    assert replies[3].startswith("Error: the answer was not handed in") and "amount" in replies[3]

    attempt = the_attempt()
    steps = steps_of(attempt)
    assert [step["type"] for step in steps] == ["start", *["model", "tool"] * 5, "end"]
    assert [message for step in steps for message in step["messages"]][:-2] == body["messages"]
    digest = attempt.case.fingerprint
    for number, step in enumerate(steps):
        digest = step_digest(digest, number, step)
    assert digest == attempt.steps.get(number=11).digest
    assert {read_blob(version.blob_id) for version in attempt.file_versions.all()} == {b"draft\n", b"final\n"}
    assert [(file.path, read_blob(file.blob_id)) for file in attempt.submission.files.all()] == [
        ("memo.txt", b"final\n")
    ]
    assert (attempt.tool_calls, attempt.prompt_tokens, attempt.cost) == (5, 500, pytest.approx(0.005))

    blobs = Blob.objects.count()
    run(*script)
    assert len(chats(llm)) == 5
    run(*script, options=["--repeat", "2"])
    assert (len(chats(llm)), CaseAttempt.objects.count(), Blob.objects.count()) == (10, 2, blobs)


@pytest.mark.parametrize(
    ("replies", "options", "expected"),
    [
        ([finalize(decision="pay", amount=1500)], [], ("submitted", "failed")),
        ([reply("The answer is 1250.")], [], ("stopped", "incomplete")),
        ([bash("true"), reply("")], [], ("stopped", "incomplete")),
        ([bash("sleep 60"), RIGHT], ["--minutes", "0.01"], ("time", "incomplete")),
        ([slow(RIGHT, 0.7)], ["--minutes", "0.01"], ("time", "incomplete")),
        ([bash("true"), bash("true"), RIGHT], ["--max-steps", "2"], ("steps", "incomplete")),
        ([bash("true"), RIGHT], ["--max-steps", "2"], ("submitted", "passed")),
        ([bash("true"), error(400, "maximum context length is 8192 tokens")], [], ("context", "incomplete")),
        ([reply("", finish_reason="length")], [], ("context", "incomplete")),
        ([calls("delete_all"), searches(tool_call(name="bash", arguments="{")), RIGHT], [], ("submitted", "passed")),
    ],
)
def test_whatever_an_agent_does_it_stays_in_the_denominator(run, replies, options, expected):
    run(*replies, options=options)
    assert ending() == expected


def test_an_answer_that_is_not_json_is_never_handed_in_as_an_empty_one(civi, study, llm):
    release_cases(study, [make_packet(schema=SCHEMA | {"required": []})])
    llm.respond = in_turn(searches(tool_call(name="finalize_case", arguments='{"amount": 1,250}')), RIGHT)
    assert "1 passed" in civi("cases", "run", "--model", "vendor/model")
    assert "valid JSON" in chats(llm)[-1].tool_replies[0]


def test_nothing_runs_after_the_answer_is_handed_in(run):
    handing_in = tool_call(name="finalize_case", arguments=json.dumps(REFERENCE))
    run(searches(handing_in, tool_call(name="bash", arguments='{"command": "touch outbox/late"}')))
    assert (the_attempt().tool_calls, the_attempt().submission.file_count) == (1, 0)


def test_an_outage_is_unscored_and_the_attempt_goes_on_with_its_files_and_its_time(run, llm):
    work = bash("echo 1250 > sum; rm records/credit.txt; echo kept > /tmp/note")
    with pytest.raises(CommandError, match=r"1 attempt unscored\. .*HTTP 503.*run the same command again"):
        run(work, error(503), options=["--minutes", "0.5"])
    assert not Grade.objects.exists()
    run(reply("Asked again"), bash("cat sum /tmp/note; ls records"), RIGHT, options=["--minutes", "0.5"])
    assert chats(llm)[-1].tool_replies[-1] == "1250\nkept\ninvoice.csv"
    assert ending() == ("submitted", "passed")
    assert the_attempt().seconds == sum(step.get("seconds", 0) for step in steps_of(the_attempt()))


def test_the_cap_pauses_a_run_and_counts_what_was_spent_before(run, llm):
    script = [*[bash("true")] * 4, RIGHT]
    for _ in range(2):
        with pytest.raises(CommandError, match="spending cap"):
            run(*script, options=["--max-cost", "0.003"])
        assert len(chats(llm)) == 3
    run(*script, options=["--max-cost", "0.005"])
    assert (len(chats(llm)), ending()) == (5, ("submitted", "passed"))


def test_a_providers_filter_and_a_broken_sandbox_are_unscored(run, monkeypatch, bubblewrap):
    with pytest.raises(CommandError, match="content filter"):
        run(reply("", finish_reason="content_filter"))
    monkeypatch.setattr(type(bubblewrap), "command", lambda *_: ["/bin/false"])
    with pytest.raises(CommandError, match="The sandbox failed"):
        run(bash("true"), RIGHT)
    monkeypatch.undo()
    assert not Grade.objects.exists()


def test_without_a_sandbox_nothing_is_run(run, llm, settings, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    settings.SANDBOX = "docker"
    with pytest.raises(CommandError, match="need a sandbox"):
        run(RIGHT)
    assert not llm.requests and not CaseAttempt.objects.exists()


def test_the_floors_pass_no_case_and_a_packet_without_a_key_saves_its_work(civi, study):
    release_cases(study, [make_packet("keyed"), make_packet("public", checks=None)])
    with pytest.raises(CommandError, match=r"1 attempt unscored\. public: "):
        civi("cases", "run", "--model", "builtin/nothing", "builtin/first-values")
    grades = Grade.objects.values_list("submission__attempt__run__model", "submission__case__code", "status")
    assert set(grades) == {
        ("builtin/nothing", "keyed", "incomplete"),
        ("builtin/nothing", "public", "incomplete"),
        ("builtin/first-values", "keyed", "failed"),
        ("builtin/first-values", "public", "unscored"),
    }


def test_the_agent_loop_never_loads_a_key(run, llm, monkeypatch):
    monkeypatch.setattr(tasks, "queue_grading", lambda **_: None)
    with CaptureQueriesContext(connection) as queries, pytest.raises(CommandError, match="unscored"):
        run(bash("find /office /tmp -type f | sort; grep -rl 1250 /office /tmp"), RIGHT)
    assert not [query for query in queries if '"casework_key' in query["sql"]]
    expected = sorted(f"/office/{path}" for path in [*FILES, "submission.schema.json"])
    assert chats(llm)[-1].tool_replies[0].split("\n\n")[0].split() == expected
    assert Step.objects.count() == 6


def test_caching_is_asked_of_the_vendor_that_needs_it_and_settings_make_another_run(run, llm):
    run(RIGHT, model="anthropic/model")
    assert chats(llm)[-1].body["cache_control"] == {"type": "ephemeral"}
    run(RIGHT, model="anthropic/model", options=["--reasoning-effort", "default", "--minutes", "60.0"])
    assert "reasoning_effort" not in chats(llm)[-1].body
    assert len(chats(llm)) == CaseAttempt.objects.count() == 2


def test_a_model_that_is_listed_without_reasoning_is_sent_no_effort(run, llm):
    run(RIGHT, model="vendor/model")
    assert not {"reasoning", "reasoning_effort"} & chats(llm)[-1].body.keys()
    assert steps_of(the_attempt())[1]["usage"]["adapted"] == {"reasoning_effort": None}


def test_a_model_that_takes_no_images_is_told_so_and_goes_on(run):
    def refuses_images(request):
        sent = json.dumps(request.body["messages"])
        return error(404, "No endpoints found that support image input") if "image_url" in sent else RIGHT

    draw = bash("""python3 -c 'from PIL import Image; Image.new("RGB", (9, 9)).save("a.png")'""")
    run(draw, calls("read", path="a.png"), refuses_images)
    assert ending() == ("submitted", "passed")
    assert steps_of(the_attempt())[-3]["usage"]["adapted"] == {"images": None}
