import json

import pytest
from django.core.management import CommandError

from evaluation.models import Answer, Run
from tests import made_up_files as made
from tests.factories import OPTIONS, QUOTE, TEXT
from tests.shared_data import DATA, needs_data
from tests.standins import services
from tests.standins.web import Site
from validation.models import Question, Release

RESULTS = "ca_municipal_full_results.xlsx"


def runs_reported(civi, *options):
    return json.loads(civi("report", "--format", "json", *options))["runs"]


@pytest.fixture
def released(civi, tmp_path):
    """Five questions for Toronto, and one with the id of the first for Perth."""
    perth = made.question(1, country="AU", state="WA", city="Perth", institution="", source_url="https://perth.example")
    civi("import", made.jsonl(tmp_path / "q.jsonl", *map(made.question, range(1, 6)), perth), "--validated")
    civi("release", "v1")


def test_the_workbooks_letters_decide_and_an_error_is_unscored(civi, released, tmp_path):
    rows = [
        made.result(1, response="Answer: A", searched="TRUE", retrieved_urls="https://a.ca/x | https://b.ca"),
        made.result(2, response="I cannot tell.", extracted=None, correct=0),
        made.result(3, response="ERROR: 502 Bad Gateway", extracted=None, correct=0),
        made.result(4, response=None, extracted=None, correct="NA"),
        made.result(5, extracted="C", correct=1, cited_urls="https://toronto.ca/a | https://www.toronto.ca/a/"),
    ]
    output = civi("import", made.workbook(tmp_path / RESULTS, Summary=[{"model": "m"}], Results=rows))
    assert "2 answers with an error or nothing for a reply, which stay unscored: q3" in output
    assert f"1 answer came out otherwise than the file says: q5 by m ({RESULTS}, sheet “Results”, row 6)" in output
    first, second, fifth = Answer.objects.order_by("question")
    assert (first.rule_letters, first.extractor_letters, first.correct, first.searched) == ("A", "CH", True, True)
    assert (second.letters, second.correct, fifth.correct, fifth.cited) == ("", False, False, ["https://toronto.ca/a"])
    [run] = runs_reported(civi)
    assert (run["model"], run["condition"], run["scored"], run["unscored"], run["correct"]) == ("m", "agentic", 3, 3, 1)


def test_workbooks_of_several_jurisdictions_add_to_one_run_for_each_model(civi, released, tmp_path):
    row = made.result(model="gemini-3.1-pro") | made.result(model="Llama 4") | made.result(model="org/Mine-2.5")
    shouted = {header.replace("org/Mine", "ORG/MINE"): value for header, value in row.items()}
    paths = [made.workbook(tmp_path / RESULTS, row), made.workbook(tmp_path / "au_municipal_results.xlsx", shouted)]
    for files in paths[:1], paths:
        output = civi("import", *files, "--model", "Llama 4=llama4@local")
    assert "Answers: 3 unchanged, 3 added" in output
    assert [(run.model, run.imported, run.settings, run.answers.count()) for run in Run.objects.order_by("pk")] == [
        (model, True, {}, 2) for model in ("google/gemini-3.1-pro-preview", "llama4@local", "org/Mine-2.5")
    ]


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        (RESULTS, made.result(9), "row 2, column “question_id”: The question “q9” is not in the study"),
        ("mine.xlsx", made.result(1), "“q1” is in several jurisdictions"),
        (RESULTS, made.result(searched="maybe"), "column “searched_m”: “maybe” is not true or false"),
        (RESULTS, made.result(2, response="Answer: B"), "already has another imported answer"),
    ],
)
def test_a_faulty_results_workbook_is_refused(civi, released, tmp_path, name, row, message):
    civi("import", made.workbook(tmp_path / "first.xlsx", made.result(2)))
    with pytest.raises(CommandError, match=message):
        civi("import", made.workbook(tmp_path / name, row))
    assert Answer.objects.count() == 1


def test_answers_to_unreleased_or_reworded_questions_are_skipped(civi, released, tmp_path):
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(6)))
    wordings = {2: OPTIONS, 3: OPTIONS[::-1], 6: OPTIONS}
    rows = [made.result(n) | {"question_text": made.lettered("Why?", options)} for n, options in wordings.items()]
    output = civi("import", made.workbook(tmp_path / RESULTS, *rows))
    assert "options differ from the release’s: q3" in output and "not in release v1: q6" in output
    assert Answer.objects.get().question.code == "q2"


@pytest.mark.parametrize("row", [made.result(), {"participant": "Ann", "id": "q1", "answer": "A"}])
def test_without_a_release_answers_are_skipped_and_the_rest_is_imported(civi, tmp_path, row):
    answers = made.workbook(tmp_path / RESULTS, row)
    with pytest.raises(CommandError, match="Import the questions and freeze one with `civi release NAME`"):
        civi("import", answers)
    output = civi("import", answers, made.jsonl(tmp_path / "q.jsonl", made.question()), "--validated")
    assert "Questions: 1 added" in output and "nswers: 1 skipped" in output
    assert "Freeze one with `civi release NAME`, then import this again" in output
    civi("release", "v1")
    civi("release", "v2")
    assert "nswers: 1 added" in civi("import", answers, "--release", "v1")
    assert Release.objects.get(runs=None, baselines=None).name == "v2"


def test_plain_rows_of_replies_are_read_by_the_rules(civi, released, tmp_path):
    rows = [{"id": f"q{n}", "Model": "m", "Reply": reply} for n, reply in [(2, "C and H. https://a.ca"), (3, "")]]
    civi("import", made.table(tmp_path / "a.csv", *rows))
    assert list(Answer.objects.values_list("correct", "cited")) == [(True, ["https://a.ca"])]
    with pytest.raises(CommandError, match="column “settings”: “max_tokens” is not a run setting, or has a value"):
        civi("import", made.jsonl(tmp_path / "a.jsonl", rows[0] | {"settings": {"max_tokens": "many"}}))


@pytest.mark.parametrize(("column", "typed"), [("prompt_tokens", "1.000"), ("cost", "1,250"), ("cost", "inf")])
def test_a_decimal_comma_is_read_and_a_doubtful_number_refused(civi, released, tmp_path, column, typed):
    row = {"id": "q2", "model": "m", "reply": "C", "cost": "0,250"}
    with pytest.raises(CommandError, match=f"column “{column}”: “{typed}” is not a"):
        civi("import", made.table(tmp_path / "a.csv", row | {column: typed}, delimiter=";"))
    civi("import", made.table(tmp_path / "a.csv", row, delimiter=";"))
    assert Answer.objects.get().cost == 0.25


def test_a_releases_questions_and_answers_import_without_the_rest_of_the_study(civi, evaluated, tmp_path):
    def export(kind, name, study=evaluated.name):
        civi("export", kind, "--output", tmp_path / name, "--study", study)
        return tmp_path / name

    original = made.rows_in(answers := export("answers", "original.jsonl"))
    assert len(original) == sum(run["scored"] for run in runs_reported(civi)) == 21
    assert [row["mode"] for row in original[:6]] == [None, "search_bypass", None, "grounding", None, "comprehension"]
    assert "day pass" not in json.dumps(original)
    civi("import", export("questions", "questions.jsonl"), "--validated", "--study", "B")
    civi("release", "v1", "--study", "B")
    civi("import", answers, "--study", "B")
    assert made.rows_in(export("answers", "again.jsonl", "B")) == original
    assert "verifies" in civi("verify", export("bundle", "imported.zip", "B"))


def test_pages_fetched_later_attach_and_no_model_is_blamed_for_a_quote_that_has_gone(civi, llm, tmp_path):
    with Site({"/permits": f"<main><h1>Permits</h1><p>{TEXT}</p></main>"}) as site:
        rows = [
            made.authors_question(number, source_url=site.url("/permits"), supporting_quotes=f'"{quote}"')
            for number, quote in enumerate([QUOTE, "The permit is free."], start=1)
        ]
        civi("import", made.workbook(tmp_path / "canada_municipal_qa_pairs.xlsx", *rows), "--validated")
        civi("release", "v1")
        civi("import", made.workbook(tmp_path / RESULTS, *(made.result(n, extracted="A", correct=0) for n in (1, 2))))
        assert "a quote that is not on the page: 1 question (q2)" in civi("snapshot")
    civi("diagnose")
    [run] = runs_reported(civi)
    assert (run["arise"]["comprehension"], run["arise"]["undiagnosed"]) == (1, 1)


@needs_data
def test_the_authors_files_reach_an_evaluation_in_three_commands_and_their_results_are_diagnosed(civi, llm):
    def respond(request):
        prompt = request.body["messages"][0]["content"]
        return services.reply(f"Answer: {', '.join(next(gold for stem, gold in golds if stem in prompt))}")

    civi("import", DATA / "authors-format", "--validated")
    civi("release", "v1")
    golds, llm.respond = list(Question.objects.values_list("stem", "answer")), respond
    civi("evaluate", "--model", "vendor/model", "--condition", "closed-book")
    civi("import", DATA / "authors-format" / RESULTS)
    civi("diagnose")
    ours, theirs = runs_reported(civi)
    assert (ours["correct"], theirs["model"], theirs["scored"], theirs["correct"]) == (36, "sample-model", 8, 5)
    assert theirs["arise"] == {"search_bypass": 1, "retrieval": 1, "grounding": 1, "comprehension": 0, "undiagnosed": 0}


def test_a_participant_is_one_person_however_an_accent_is_saved(civi, released, tmp_path):
    rows = [{"participant": name, "id": f"q{n}", "answer": "A"} for n, name in [(2, "Zo\xe9"), (3, "Zoe\u0301")]]
    civi("import", made.table(tmp_path / "people.csv", *rows))
    civi("export", "human-answers", "--output", tmp_path / "out.jsonl")
    first, second = made.rows_in(tmp_path / "out.jsonl")
    assert first["participant"] == second["participant"]
