import json
import sys
import zipfile
from urllib.parse import parse_qs, urlsplit

import pytest

from civi.clients import systems
from civi.clients.private_networks import looks_public
from civi.errors import TransientFault
from civi.models import Job
from evaluation.models import Answer, Run
from evaluation.running import diagnosing
from tests import factories
from tests import made_up_files as made
from tests.evaluation import open_study
from tests.evaluation.running.scenes import MODEL, RIGHT, WRONG, calls, model
from tests.evaluation.running.steps import failure
from tests.standins.services import Response, error, html, script
from tests.standins.systems import JsonApi

SECRET = "a-secret-that-is-long-enough-to-hide"
MAPPING = """
url: {url}/chat?place={{{{jurisdiction}}}}
headers: {{Authorization: "Bearer ${{BOT_TOKEN}}"}}
request: {{messages: [{{text: "Q: {{{{{field}}}}}"}}], choices: "{{{{options}}}}"}}
response: {{reply: "data.answers[0].text", retrieved: data.sources.*.link, cost: usd}}
"""


def reported(civi):
    return json.loads(civi("report", "--format", "json"))["runs"]


def modes(run):
    return {mode: count for mode, count in run["arise"].items() if count}


def open_reply(asked):
    return {"reply": RIGHT if asked["options"] else open_study.REPLIES["right" if asked["source"] else "wrong"]}


@pytest.fixture
def bot():
    """Wrong, unless it is given the source. It says nothing of its searches."""
    with JsonApi(lambda request: {"reply": RIGHT if request.body["source"] else WRONG}) as api:
        yield api


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield (tmp_path / "our_bot.py").write_text
    sys.modules.pop("our_bot", None)


def test_an_endpoint_is_diagnosed_by_what_it_reports(civi, release, bot, llm):
    gold = dict(release.questions.values_list("code", "page__url"))
    kinds = dict(zip(gold, [[], ["https://other.example/"], ["https://other.example/"], None, None, None], strict=True))

    def respond(request):
        pages = kinds[request.body["id"]]
        retrieved = [{"url": gold[request.body["id"]], "text": factories.QUOTE}] if pages is None else pages
        return {"reply": RIGHT if request.body["source"] else WRONG, "retrieved": retrieved, "cost": 0.01}

    bot.respond = respond
    civi("evaluate", "--model", "bot", "--agent", bot.url)
    first = bot.requests[0].body
    assert list(first) == ["id", "prompt", "question", "options", "jurisdiction", "source"]
    assert len(first["options"]) == 8 and first["question"] in first["prompt"] and first["source"] is None
    civi("diagnose", "--retry-control")
    [run] = reported(civi)
    assert modes(run) == {"search_bypass": 1, "retrieval": 2, "grounding": 3} and run["search_rate"] == 5 / 6
    assert Answer.objects.filter(diagnosis__evidence_shown=True).count() == 3
    assert len(bot.requests) == 18 and not llm.requests


def test_unreported_searches_stay_unknown_through_results_files_and_bundles(civi, release, bot, llm, tmp_path):
    civi("evaluate", "--model", "bot", "--agent", f"{bot.url}/?key={SECRET}", "--label", "May", "--diagnose")
    [run] = reported(civi)
    assert modes(run) == {"unattributed": 6} and run["searches_unreported"] == 6
    assert run["search_rate"] is run["no_search_accuracy"] is None
    text = " ".join(civi("report").split())
    assert "Make it search" not in text and "retrieval-bound is not known" in text

    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert not any(SECRET.encode() in bundle.read(name) for name in bundle.namelist())
    civi("export", "questions", "--output", tmp_path / "questions.csv")
    civi("export", "answers", "--output", tmp_path / "answers.csv")
    civi("import", tmp_path / "answers.csv")
    assert Run.objects.filter(parent=None).count() == 1
    civi("import", tmp_path / "questions.csv", "--study", "Copy", "--validated")
    civi("release", "v1", "--study", "Copy")
    civi("import", tmp_path / "answers.csv", "--study", "Copy")
    [copy] = json.loads(civi("report", "--format", "json", "--study", "Copy"))["runs"]
    kept = ("label", "started_at", "agent", "arise", "search_rate", "searches_unreported")
    assert [copy[name] for name in kept] == [run[name] for name in kept]


def test_a_repeated_command_says_that_it_reused_answers_and_a_label_gets_fresh_ones(civi, release, bot):
    command = ["evaluate", "--model", "bot", "--agent", bot.url]
    assert "reused" not in civi(*command)
    bot.respond = lambda request: {"reply": RIGHT}
    today = Run.objects.get().started_on
    again = civi(*command)
    assert f"6 stored answers from {today} reused. Nothing is asked again." in again and f"--label {today}" in again
    assert "6 of 6 right" in civi(*command, "--label", " June ")
    assert [(run["label"], run["accuracy"]) for run in reported(civi)] == [(None, 0), ("June", 1)]
    assert "plain text" in failure(civi, *command, "--label", "\x1b[2J")
    assert "label “July”" in failure(civi, "diagnose", "--label", "July")
    civi("diagnose", "--label", "June")
    assert len(bot.requests) == 12
    assert "the leaderboard and means keep the first" in civi(*command, "--repeat", 2)


def test_a_system_is_never_taken_for_a_providers_model(civi, release, bot, llm):
    civi("evaluate", "--model", "city/bot", "--agent", bot.url)
    assert "own system" in failure(civi, "evaluate", "--model", "city/bot")
    assert not calls(llm, "city/bot")


def test_an_imported_model_that_has_answered_here_needs_no_listing(civi, release, llm, tmp_path):
    civi("evaluate", "--model", "alias", "--condition", "closed-book", "--subset", 1)
    (tmp_path / "a.jsonl").write_text(
        json.dumps({"id": release.questions.first().code, "model": "alias", "reply": WRONG})
    )
    civi("import", tmp_path / "a.jsonl")
    assert "1 of 1 failure diagnosed" in civi("diagnose")


def test_a_system_answers_open_questions_and_is_not_asked_again_when_the_judge_fails(civi, study, bot, llm, tmp_path):
    open_study.make_mixed_release(study)
    bot.respond = lambda request: open_reply(request.body)
    command = ["evaluate", "--model", "bot", "--agent", bot.url, "--judge", open_study.JUDGE]
    llm.respond = lambda request: error(400)
    assert "unscored. Most often: The judge failed" in failure(civi, *command)
    llm.respond = open_study.respond
    civi(*command)
    assert sorted(request.body["options"] is None for request in bot.requests) == [False] * 2 + [True] * 4
    civi("diagnose")
    assert {run["form"]: (run["correct"], modes(run)) for run in reported(civi)} == {
        "choice": (2, {}),
        "open": (0, {"unattributed": 4}),
    }
    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")


def test_an_outage_is_retried_and_a_cap_stops_the_run(civi, release, bot):
    bot.respond = script(html(503), html(), {"reply": " "}, {"reply": RIGHT, "cost": 1})
    command = ["evaluate", "--model", "bot", "--agent", bot.url, "--concurrency", 1]
    assert "cap" in failure(civi, *command, "--max-cost", 2)
    assert Answer.objects.count() == 2
    assert "Only the other 4 are asked" in civi(*command)
    assert len(bot.requests) == 9 and Job.objects.get().spent == 6


def test_a_mapping_fills_in_a_request_and_reads_a_reply(civi, release, bot, tmp_path, monkeypatch):
    (mapping := tmp_path / "bot.yaml").write_text(MAPPING.format(url=bot.url, field="question"), encoding="utf-8-sig")
    command = ["evaluate", "--model", "bot", "--agent", mapping]
    assert "needs BOT_TOKEN" in failure(civi, *command)
    monkeypatch.setenv("BOT_TOKEN", SECRET)
    bot.respond = lambda request: Response({"error": f"{SECRET} has expired"}, 401)
    assert "[key] has expired" in failure(civi, *command)
    data = {"answers": [{"text": WRONG}], "sources": [{"link": "https://other.example/"}]}
    bot.respond = lambda request: {"data": data, "usd": "0.5"}
    civi(*command)
    sent = bot.requests[-1]
    assert sent.headers["authorization"] == f"Bearer {SECRET}" and len(sent.body["choices"]) == 8
    assert "Canada" in parse_qs(urlsplit(sent.path).query)["place"][0]
    assert set(Answer.objects.values_list("searched", "cost")) == {(True, 0.5)}
    assert SECRET not in json.dumps(Run.objects.get().agent)
    assert "cannot be given the page" in failure(civi, "diagnose")


def test_a_questions_text_is_never_taken_for_a_placeholder(bot, tmp_path, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", SECRET)
    (mapping := tmp_path / "bot.yaml").write_text(MAPPING.format(url=bot.url, field="prompt"))
    bot.respond = lambda request: {"data": {"answers": [{"text": "Yes"}], "sources": [{"other": "name"}]}}
    text = '"${BOT_TOKEN}" {{id}} &x=#'
    system = systems.connect("bot", systems.read_spec(str(mapping)))
    assert system.call({"prompt": text, "jurisdiction": text, "options": None})["retrieved"] is None
    system.close()
    assert bot.requests[0].body == {"messages": [{"text": f"Q: {text}"}], "choices": None}
    assert parse_qs(urlsplit(bot.requests[0].path).query) == {"place": [text]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("url: [", "not valid YAML"),
        ("url: http://127.0.0.1/\nrequest: {q: '{{prompt}}'}", "path to the `reply`"),
        ("url: http://127.0.0.1/\nrequest: {q: '{{promt}}'}\nresponse: {reply: a}", "{{promt}} is not one"),
        ("url: http://127.0.0.1{{id}}/?q={{prompt}}\nresponse: {reply: a}", "nowhere else"),
        ("url: http://127.0.0.1/\nbody: {}\nresponse: {reply: a}", "`body` is not one"),
    ],
)
def test_a_bad_mapping_is_refused_with_its_cause(civi, release, tmp_path, text, words):
    (tmp_path / "bot.yaml").write_text(text)
    assert words in failure(civi, "evaluate", "--model", "bot", "--agent", tmp_path / "bot.yaml")
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    "source",
    [
        "def answer(question): return {'reply': 'Answer: C, H' * bool(question['id']), 'cited': ['https://a.example/']}",
        "async def answer(prompt, options, **more): return 'https://a.example/\\nAnswer: C, H' * bool(more['id'])",
    ],
)
def test_a_function_takes_a_dict_or_keywords(civi, release, module, source):
    module(source)
    assert "6 of 6 right" in civi("evaluate", "--model", "bot", "--agent", "our_bot:answer")
    assert Answer.objects.first().cited == ["https://a.example/"]


def test_a_function_that_fails_or_hangs_leaves_questions_unscored(civi, release, module):
    module("import sys, threading\ndef fail(request): sys.exit('No index')\nhang = lambda _: threading.Event().wait(2)")
    assert "cannot be imported" in failure(civi, "evaluate", "--model", "bot", "--agent", "our_bot:other")
    assert "SystemExit: No index" in failure(civi, "evaluate", "--model", "bot", "--agent", "our_bot:fail")
    assert not Answer.objects.exists()
    with pytest.raises(TransientFault, match="in time"):
        systems.connect("bot", systems.read_spec("our_bot:hang"), deadline=0.01).call({})


def test_an_imported_run_is_diagnosed_only_by_what_gave_its_answers(civi, release, bot, llm, tmp_path):
    names = ("city/bot", "helper")
    rows = [{"id": q.code, "model": name, "reply": WRONG} for q in release.questions.all() for name in names]
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    civi("import", tmp_path / "answers.jsonl")
    assert "--as MODEL or --agent SPEC" in failure(civi, "diagnose")
    assert not [request for request in llm.requests if request.method == "POST"]
    llm.respond = model(WRONG, with_source=WRONG)
    civi("diagnose", "--model", "helper", "--as", MODEL)
    assert "city/bot, agentic, imported is left undiagnosed" in civi("diagnose")
    civi("diagnose", "--model", "city/bot", "--agent", bot.url)
    assert [modes(run) for run in reported(civi)] == [{"unattributed": 6}, {"comprehension": 6}]
    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")


@pytest.mark.parametrize(
    ("kind", "name", "listed", "hosted", "asked"),
    [
        ("rows", "city/bot", [], False, False),
        ("rows", "llama3", ["llama3:latest"], False, True),
        ("export", "vendor/other", [], True, True),
        ("workbook", "city-bot", [MODEL], True, False),
        ("workbook", "city/bot", [], True, False),
        ("workbook", "City bot", [MODEL], False, False),
        ("workbook", "alias", [MODEL], False, True),
        ("workbook with an id", "deployment", [MODEL], True, True),
    ],
)
def test_which_imported_names_are_asked_for(
    civi, release, llm, tmp_path, monkeypatch, kind, name, listed, hosted, asked
):
    llm.models, code = [{"id": one} for one in listed], release.questions.first().code
    monkeypatch.setattr(diagnosing, "on_own_network", lambda model: not hosted)
    if kind.startswith("workbook"):
        row = {"question_id": code, f"response_{name}": WRONG, f"searched_{name}": 0, f"retrieved_urls_{name}": ""}
        civi("import", made.workbook(tmp_path / "a.xlsx", row), *["--model", f"{name}={name}"] * (kind != "workbook"))
    else:
        row = {"id": code, "model": name, "reply": WRONG} | ({"prompt_version": "1"} if kind == "export" else {})
        civi("import", made.table(tmp_path / "a.csv", row))
    assert "1 of 1" in civi("diagnose") if asked else "--as MODEL" in failure(civi, "diagnose")
    assert bool(calls(llm, name)) is asked


def test_a_server_is_told_from_a_hosted_provider_by_its_address():
    hosts = ["api.example.com", "8.8.8.8", "localhost", "127.0.0.1", "[::1]", "10.0.0.5", "ollama", "gpu.internal"]
    assert list(filter(looks_public, hosts)) == hosts[:2]
