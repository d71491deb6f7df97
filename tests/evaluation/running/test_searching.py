import json

import pytest

from civi.packing import unpack
from evaluation.models import Answer, Run
from tests import factories
from tests.evaluation.running.scenes import MODEL, RIGHT, WRONG, calls, has_source, model
from tests.evaluation.running.steps import AGENTIC, failure
from tests.standins.services import Response, page, reply, results, searches, tool_call
from tests.standins.systems import JsonApi

NATIVE = [*AGENTIC, "--condition", "native"]
OTHER = "https://other.example/"


def verified_report(civi, folder):
    civi("export", "bundle", "--output", folder / "bundle.zip")
    civi("verify", folder / "bundle.zip")
    return json.loads(civi("report", "--format", "json"))["runs"]


def test_a_providers_own_search_is_diagnosed_by_the_sources_that_it_gives(civi, release, llm, tmp_path):
    questions = list(release.questions.select_related("page"))
    sources = [
        {"citations": [questions[0].page.url]},
        {"citations": [OTHER], "search_results": [{"url": questions[1].page.url}]},
        {"citations": [OTHER], "search_results": [{"url": OTHER}]},
        {"citations": [OTHER]},
        {"search_results": []},
        {},
    ]

    def respond(request):
        given = next(own for question, own in zip(questions, sources, strict=True) if question.stem in request.prompt)
        return reply(RIGHT) if has_source(request) else reply(WRONG) | given

    llm.respond = respond
    civi(*NATIVE, "--diagnose")
    assert not any("tools" in request.body or "native_search" in request.body for request in calls(llm))
    [run] = verified_report(civi, tmp_path)
    expected = {"search_bypass": 1, "retrieval": 1, "grounding": 2, "unattributed": 2}
    assert {mode: count for mode, count in run["arise"].items() if count} == expected
    assert run["search_rate"] is None and run["mean_ahr"] == 0.25
    assert "2 at least" in " ".join(civi("report").replace("(", "").split())


def test_a_model_that_searches_by_itself_in_our_loop_is_a_warning(civi, release, llm, exa, capsys):
    llm.respond = lambda request: reply(RIGHT) | {"citations": [OTHER]}
    civi(*AGENTIC)
    assert "use the native condition" in capsys.readouterr().err
    assert ":online" in failure(civi, "evaluate", "--model", f"{MODEL}:online")


def test_results_without_text_are_a_warning(civi, release, llm, exa, capsys):
    llm.respond, exa.respond = model(searching=True), lambda request: results(page(OTHER, text=None))
    civi(*AGENTIC)
    assert "For 6 answers, Exa gave results without text" in capsys.readouterr().err


def test_each_engine_and_label_makes_its_own_rag_searches(civi, release, llm, exa, settings):
    rag = [*AGENTIC, "--condition", "rag"]
    assert "SEARXNG_URL" in failure(civi, *rag, "--search", "searxng")
    with JsonApi(lambda request: {"results": [{"url": OTHER, "content": "From SearXNG"}]}) as engine:
        settings.SEARXNG_URL = engine.url
        for more in ([], ["--label", "June"], ["--search", "searxng"]):
            civi(*rag, *more)
    assert (len(exa.requests), len(engine.requests), Run.objects.count()) == (12, 6, 3)
    assert "From SearXNG" in calls(llm)[-1].prompt


def test_a_prompt_file_is_the_system_message_and_part_of_the_run(civi, release, llm, exa, tmp_path):
    prompt = tmp_path / "prompt.txt"
    for content in (b"Be brief.\nCite {pages}.", b"\xef\xbb\xbfBe brief.\r\nCite {pages}.\r\n", b"Be kind."):
        prompt.write_bytes(content)
        civi(*AGENTIC, "--prompt", prompt)
    assert calls(llm)[0].body["messages"][0] == {"role": "system", "content": "Be brief.\nCite {pages}."}
    assert len({run["name"] for run in verified_report(civi, tmp_path)}) == Run.objects.count() == 2
    prompt.write_text(" ")
    assert "is empty" in failure(civi, *AGENTIC, "--prompt", prompt)


@pytest.mark.parametrize("allowed", [True, False])
def test_the_fetch_tool_reads_a_page_only_within_the_fetchers_guards(
    civi, release, llm, exa, settings, tmp_path, allowed
):
    def site(request):
        text = "User-agent: *\nDisallow: /private" if request.path == "/robots.txt" else factories.QUOTE * 30
        return Response(text.encode(), headers={"Content-Type": "text/plain"})

    def respond(request):
        if request.tool_replies:
            return reply(RIGHT)
        urls = [f"{web.url}/fees", f"{web.url}/private", ""]
        return searches(*(tool_call(name="fetch_page", arguments=json.dumps({"url": url})) for url in urls))

    settings.FETCH_ALLOW_HOSTS, llm.respond = ["127.0.0.1"] * allowed, respond
    with JsonApi(site) as web:
        civi(*AGENTIC, "--tools", "search", "fetch", "--subset", 1)
    fetched, private, blank = calls(llm)[-1].tool_replies
    assert (factories.QUOTE in fetched) == allowed and private.startswith("Error") and '"url"' in blank
    assert [request.path for request in web.requests] == ["/robots.txt", "/fees"] * allowed
    assert unpack(Answer.objects.get().trace.packed)["retrieved"] == [f"{web.url}/fees"] * allowed
    verified_report(civi, tmp_path)
