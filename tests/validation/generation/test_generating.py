import json

import pytest
from django.core.management import CommandError

from civi.jobs import control
from civi.jobs.attempt import Attempt, Meter
from civi.jobs.drain import Drain
from civi.packing import unpack
from curation.extraction import from_text
from curation.snapshots import store_snapshot
from tests.factories import OPTIONS, QUOTE, TEXT, client_for, make_page, make_question
from tests.made_up_files import rows_in
from tests.standins.services import error, error_in_200, error_in_choice, hang_up, reasoning_model, reply, script
from tests.validation.generation.outputs import TOPICS, item, output, questions
from validation.generation.funnel import standing_counts
from validation.generation.generating import GenerateQuestions
from validation.generation.planning import Plan, start_generating
from validation.generation.prompt import edit_instructions
from validation.generation.stage import describe
from validation.letters import LETTERS
from validation.models import Generation, Question
from validation.outcomes import current_questions, standing_of

MODEL = "vendor/model"
GOOD, ONE = output(), output(item())
CUT_OFF = reply(GOOD[:-150], finish_reason="length")


@pytest.fixture
def page(study):
    return make_page(study)


@pytest.fixture
def generate(civi, llm):
    return lambda *more, model=MODEL: civi("generate", "--model", model, "--concurrency", "1", *more)


def calls(llm):
    return [request for request in llm.requests if request.method == "POST"]


def counts(study):
    return {name: count for name, count in standing_counts(study.questions.all()).items() if count and name}


def test_the_export_names_the_model_and_the_prompt_version(civi, page, llm, generate, tmp_path):
    llm.respond = script(questions())
    generate()
    civi("export", "questions", "--output", tmp_path / "q.jsonl")
    written_by = {(row["model_used"], row["prompt_version"]) for row in rows_in(tmp_path / "q.jsonl")}
    assert written_by == {(MODEL, "built-in 1")}


def test_one_call_a_page_follows_the_protocol(study, page, llm, generate):
    make_page(study, status="candidate")
    make_page(study, text=None)
    llm.respond = script(questions())
    printed = generate()
    [call] = calls(llm)
    assert (call.body["temperature"], call.body["response_format"]["type"]) == (0, "json_schema")
    assert "from 3 to 10 questions" in call.body["messages"][0]["content"]
    assert all(part in call.prompt for part in ["City of Toronto", "Canada", "local", TEXT])
    recorded = {(q.model, q.generation.prompt_version, q.snapshot) for q in study.questions.all()}
    assert recorded == {(MODEL, "built-in 1", page.snapshot)}
    assert "Awaiting verdicts: 3" in printed
    assert "1 selected page without text" in printed
    assert "No selected page" in generate()
    assert len(calls(llm)) == 1


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{ONE}\n```",
        f"Here are [1] questions {{as asked}}:\n\n{ONE}\nTell me if you need more [or fewer].",
        f"<think>A first try: {output(item('zone'), item('fine'))} No.</think>\n```\n{ONE}\n```",
        f"I could write {output(item('zone'), item('fine'))}</think>{ONE}",
        "\ufeff" + json.dumps([item()]),
        output(item(quotes=[f"by post.\n{QUOTE}"])).replace("\\n", "\n"),
        output(item(options=dict(zip(LETTERS, OPTIONS, strict=True)), answer="h, c", quotes=QUOTE)),
        output(item(options=[f"{letter}. {text}" for letter, text in zip(LETTERS, OPTIONS, strict=True)])),
        output(item(options=OPTIONS, question="A \x00 and \ud800 and </think>?")),
        output(item(options=item()["options"][::-1], quotes=[QUOTE.replace(" ", "\u00a0 ")])),
    ],
    ids=range(10),
)
def test_messy_output_is_read_at_the_first_attempt(study, page, llm, generate, text):
    llm.respond = script(reply(text))
    generate()
    question = study.questions.get()
    assert (question.dropped, question.options, question.answer, len(calls(llm))) == ("", OPTIONS, "CH", 1)


def test_every_dropped_question_is_kept_with_its_reason(study, page, llm, generate):
    twice_labelled = [*item()["options"][:7], {"label": "A", "text": "Nothing"}]
    faulty = {
        "There are 7 options": item(options=OPTIONS[:7]),
        "There are 30 options": item(options=list(range(30))),
        "not labelled A to H": item(options=twice_labelled),
        "No option is marked": item(answer=[]),
        "not a list of option letters": item(answer=["J"]),
        "question is empty": None,
        "no supporting quote": item(quotes=[" "]),
        "not on the page: “The permit costs 50%”": item(quotes=[QUOTE, "The permit costs 50%"]),
        f"repeats question p{page.pk}_q01": item(question="What is the COST rule"),
        "limit of 10": item(TOPICS[10]),
    }
    llm.respond = script(questions(*map(item, TOPICS[:10]), *faulty.values()))
    generate()
    assert counts(study) == {"awaiting": 10, "structure": 6, "quotes": 2, "duplicate": 1, "surplus": 1}
    for reason, question in zip(faulty, study.questions.exclude(dropped="").order_by("pk"), strict=True):
        assert reason in question.dropped_detail


def test_a_truncated_prompt_is_warned_of_until_the_page_is_generated_again(study, lead, page, llm, generate):
    llm.respond = script(questions())  # The stand-in always counts 100 tokens.
    assert "Warning: For 1 page, the server counted far fewer prompt tokens" in generate()
    client, first = client_for(lead), Generation.objects.get()
    for url in (study.url("generation:funnel"), study.url("generation:replies", first.pk)):
        assert "far fewer prompt tokens" in client.get(url).text
    first.pk, first.prompt_truncated = None, False
    first.save()
    assert "far fewer prompt tokens" not in client.get(study.url("generation:funnel")).text


def test_outages_do_not_use_up_the_three_attempts(study, page, llm, generate):
    no_quote = questions(item(quotes=["Not there"]))
    llm.respond = script(error(503), CUT_OFF, error_in_200(), no_quote, hang_up(), error_in_choice(ONE), questions())
    generate()
    generation = Generation.objects.get()
    assert (generation.attempts, generation.unparsed, generation.cost) == (3, 1, pytest.approx(0.003))
    # The second attempt's draft is kept, but the funnel counts only the drafts of the last.
    assert (counts(study), study.questions.filter(dropped="quotes").count()) == ({"awaiting": 3}, 1)


@pytest.mark.parametrize(
    ("response", "cause", "dropped"),
    [
        (CUT_OFF, "cut off", 0),
        (reply(f"<think>{ONE}", finish_reason="length"), "cut off", 0),
        (reply("I cannot help with that."), "not a list of questions", 0),
        (reply("[" * 100_000), "not a list of questions", 0),
        (reply('{"questions": []}'), "No question passed", 0),
        (questions(item(quotes=["Not there"])), "No question passed", 3),
    ],
    ids=range(6),
)
def test_a_page_that_gives_nothing_fails_the_command_and_is_retried_only_on_request(
    study, page, llm, generate, response, cause, dropped
):
    llm.respond = script(response)
    for _ in range(2):
        with pytest.raises(CommandError, match=r"1 page gave no usable question.*--retry"):
            generate()
        assert (len(calls(llm)), study.questions.count()) == (3, dropped)
    assert cause in study.jobs.get().tasks.get(state="failed").error
    llm.respond = script(response, response, questions())
    generate("--retry")
    assert current_questions(study).count() == 3


def test_the_job_screen_retries_a_page_that_gave_nothing(study, page, lead, llm):
    llm.respond = script(CUT_OFF, CUT_OFF, CUT_OFF, questions())
    job, client = start_generating(plan=Plan(study, MODEL), by=lead), client_for(lead)
    Drain().run()
    assert "1 page gave no usable question" in client.get(study.url("generation:funnel")).text
    assert (
        "Cut off at the length limit" in client.get(study.url("generation:replies", Generation.objects.get().pk)).text
    )
    client.post(study.url("job-steer", job.pk), {"action": "resume"})
    Drain().run()
    assert current_questions(study).count() == 3


@pytest.mark.parametrize(
    "rejection",
    [
        error(400, "This model does not support response_format of type json_schema"),
        error(400, "Invalid value for response_format.type"),
        error(404, "No endpoints found that support structured outputs"),
    ],
)
def test_a_provider_that_rejects_the_schema_is_asked_without_it(study, page, llm, generate, rejection):
    make_page(study, level="state")
    llm.respond = lambda request: rejection if "response_format" in request.body else reply(f"```json\n{GOOD}\n```")
    generate()
    assert ["response_format" in call.body for call in calls(llm)] == [True, False, False]
    assert '"quotes"' in calls(llm)[-1].body["messages"][0]["content"]
    assert [generation.attempts for generation in Generation.objects.all()] == [1, 1]


def test_resuming_pays_for_no_page_and_no_attempt_again(study, page, llm, generate):
    second = make_page(study, level="state")
    llm.respond = script(questions(), CUT_OFF, error(402, "Insufficient credits"), questions())
    with pytest.raises(CommandError, match=r"1 of 2 pages have no questions yet.*credit"):
        generate()
    generate()
    assert len(calls(llm)) == 4
    assert Generation.objects.get(snapshot=second.snapshot).attempts == 2
    assert study.jobs.get().spent == pytest.approx(0.003)


def test_another_model_does_not_inherit_the_first_ones_replies(study, page, llm, generate):
    llm.respond = script(questions(item(quotes=["Not there"])), error(402), questions())
    with pytest.raises(CommandError):
        generate()
    generate(model="vendor/other")
    assert [sent["text"] for sent in unpack(Generation.objects.get(model="vendor/other").replies)] == [GOOD]


def test_the_spending_cap_pauses_the_job(study, llm, generate):
    for level in ("federal", "state", "local"):
        make_page(study, level=level)
    llm.respond = script(questions(cost=0.6))
    with pytest.raises(CommandError, match=r"1 of 3 pages.*cap of \$1.00"):
        generate("--max-cost", "1")
    generate("--max-cost", "2")
    assert (len(calls(llm)), current_questions(study).count()) == (3, 9)


def test_a_cap_beside_an_estimate_is_for_the_work_estimated(study, page, lead, llm):
    make_page(study, level="state")
    llm.respond = script(questions(cost=2))
    start_generating(plan=Plan(study, MODEL), by=lead, concurrency=1, max_cost=1)
    Drain().run()
    assert len(calls(llm)) == 1
    client_for(lead).post(study.url("generation:generate") + f"?model={MODEL}", {"max_cost": 1})
    Drain().run()
    assert (len(calls(llm)), study.jobs.get().max_cost) == (2, 3)


def test_one_page_does_not_resume_the_whole_study_and_no_page_is_paid_for_twice(study, page, lead, llm):
    imported_meanwhile, _ = make_page(study, level="state"), make_page(study, level="federal")
    llm.respond = script(questions())
    whole = start_generating(plan=Plan(study, MODEL), by=lead)
    control.pause(job=whole, by=lead)
    start_generating(plan=Plan(study, MODEL, page=page), by=lead)
    Drain().run()
    assert len(calls(llm)) == 1
    make_question(imported_meanwhile)
    control.resume(job=whole, by=lead, max_cost=None)
    Drain().run()
    assert len(calls(llm)) == 2


def test_the_same_question_is_a_duplicate_only_within_a_jurisdiction(study, page, llm, civi):
    make_page(study, level="state")
    make_page(study)
    llm.respond = script(questions())
    civi("generate", "--model", MODEL)
    assert counts(study) == {"awaiting": 6, "duplicate": 3}
    assert set(Question.objects.filter(dropped="duplicate").values_list("jurisdiction__name")) == {("Toronto",)}


def test_a_page_that_changes_during_the_call_makes_its_new_questions_stale(study, page, llm):
    llm.respond = script(questions(item()))
    job = start_generating(plan=Plan(study, MODEL), by=None)
    handler, task = GenerateQuestions(job), job.tasks.get()
    written = handler.prepare([task])[0](Attempt(Meter(), print))
    store_snapshot(page=page, extracted=from_text(TEXT.replace("$50", "$60")), method="text")
    handler.save([(task, written)])
    handler.close()
    question = study.questions.get()
    assert (standing_of(question), question.drifts.get().lost_quotes) == ("stale", [QUOTE])


def test_a_leads_prompt_is_sent_as_typed_and_recorded_by_version(study, page, lead, llm, generate):
    text = 'Write {min_questions} like {"a": {0}}, {study.name} and 100%s {'
    client = client_for(lead)
    for _ in range(2):
        client.post(study.url("generation:prompt"), {"text": f"{text}\r\nThanks"})
    llm.respond = script(questions())
    generate()
    assert calls(llm)[0].body["messages"][0]["content"].startswith(text.replace("{min_questions}", "3") + "\nThanks")
    assert Generation.objects.get().prompt_version == "edit 1"
    assert edit_instructions(study=study, text="Shorter", by=lead).version == "edit 2"
    assert "100%s" in client.get(study.url("generation:prompt"), {"version": "edit 1"}).text


def test_the_estimate_uses_list_prices_and_spends_nothing(study, page, lead, llm, generate):
    other = make_page(study, level="state", text="word " * 8000)
    small, large = (Plan(study, MODEL, cell=source.cell).estimate() for source in (page, other))
    assert large.prompt_tokens - small.prompt_tokens == pytest.approx((40_000 - len(TEXT)) / 4, abs=2)
    assert small.likely == pytest.approx(small.prompt_tokens * 1e-6 + 3500 * 4e-6)
    assert small.at_worst == pytest.approx(3 * (small.prompt_tokens * 1e-6 + 8192 * 4e-6))
    assert "Estimate for 2 pages: $0.04" in generate("--estimate")
    assert "Estimate for 2 pages: unknown" in generate("--estimate", model="vendor/unlisted")
    shown = client_for(lead).get(study.url("generation:generate"), {"model": "vendor/unlisted"}).text
    assert "Unknown" in shown
    assert "$0" not in shown
    assert not calls(llm)


def test_without_a_key_it_says_what_to_do(study, page, lead, civi):
    with pytest.raises(CommandError, match="Set OPENROUTER_API_KEY"):
        civi("generate", "--model", MODEL)
    client, url = client_for(lead), study.url("generation:generate")
    assert "Set OPENROUTER_API_KEY" in client.get(url).text
    assert "Set OPENROUTER_API_KEY" in client.post(f"{url}?model={MODEL}").text
    assert not study.jobs.exists()


def test_a_page_that_gave_nothing_is_not_offered_as_new_work_and_each_reply_says_what_was_wrong(study, lead, page, llm):
    llm.respond = script(reply("Sorry."), reply('{"questions": []}'), questions(item(quotes=["Never there."])))
    Drain(job=start_generating(plan=Plan(study, MODEL), by=None, foreground=True)).run()
    [action] = describe(lead)[1]
    assert (action.title, action.can_wait) == ("Look at 1 page that gave no question", True)
    shown = client_for(lead).get(study.url("generation:replies", Generation.objects.get().pk)).text
    assert all(why in shown for why in ["Not a list of questions", "An empty list", "This quote is not on the page"])


def test_a_reasoning_model_writes_questions_with_its_schema_and_the_adaptation_is_stored(page, llm, generate):
    llm.respond = reasoning_model(lambda request: questions())
    generate()
    (stored,) = unpack(Generation.objects.get().replies)
    assert stored["adapted"] == {"max_tokens": "max_completion_tokens", "temperature": None}
    assert stored["reported_model"] == "stand-in" and "response_format" in calls(llm)[-1].body
