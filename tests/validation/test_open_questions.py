import json

import pytest
from django.core.management import CommandError

from curation.extraction import from_text
from curation.snapshots import store_snapshot
from tests import made_up_files as made
from tests.factories import QUOTE, client_for, make_member, make_page, make_question, make_verdict
from tests.standins.services import reply, script
from validation.generation.prompt import current_instructions, edit_instructions
from validation.models import Question, Release
from validation.outcomes import standing_of
from validation.releases.freezing import hash_of_contents
from validation.revising import send_back

STEM, REFERENCE = "I need a permit for:\nA. my car\nB. my van\nWhat will it cost?", "=$50, for two years."
NO_OPTIONS = {"options": None, "answer": None}


def open_row(**fields):
    return made.question(**{"id": "open1", "question": STEM, "reference": REFERENCE} | NO_OPTIONS | fields)


def write(path, *rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_both_forms_and_their_release_survive_a_round_trip(civi, tmp_path, suffix):
    civi("import", write(tmp_path / "in.jsonl", made.question(), open_row()), "--study", "One", "--validated")
    assert "2 questions (1 open)" in civi("release", "v1")
    civi("export", "questions", "--all", "--output", tmp_path / f"out.{suffix}")
    for _ in range(2):
        civi("import", tmp_path / f"out.{suffix}", "--study", "Two")
    question = Question.objects.get(study__name="Two", code="open1")
    assert (question.form, question.stem, question.reference, question.options) == ("open", STEM, REFERENCE, [])
    first, second = Release.objects.values_list("content_hash", "size", "open_size")
    assert first == second


def test_only_an_open_question_hashes_its_reference(civi, tmp_path):
    civi("import", write(tmp_path / "in.jsonl", made.question()), "--validated")
    civi("release", "v1")
    q = Question.objects.get()
    as_in_0_1 = [q.jurisdiction.full_name, q.code, q.stem, q.options, q.answer, q.quotes, q.page.url, q.cell.division]
    assert Release.objects.get().content_hash == hash_of_contents([as_in_0_1])
    for name, reference in [("v2", "$50."), ("v3", "$60.")]:
        civi("import", write(tmp_path / "in.jsonl", open_row(reference=reference)), "--validated")
        civi("release", name)
    assert len(set(Release.objects.values_list("content_hash"))) == 3


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"reference": " "}, "neither a reference answer nor options"),
        ({"reference": None, "answer": "It costs $50."}, "a column named “reference”"),
        ({"options": list("12345678")}, "There are options too"),
        ({"reference": ["$50", "two years"]}, "must be one text"),
        ({"reference": "x" * 5001}, "at most 5,000 characters"),
        ({"question": "What holds? (Select all that apply)"}, "has no options"),
    ],
)
def test_a_faulty_open_row_is_refused_with_its_cause(civi, tmp_path, fields, message):
    with pytest.raises(CommandError, match=message):
        civi("import", write(tmp_path / "in.jsonl", open_row(**{"question": "What does it cost?"} | fields)))


def test_a_row_with_letters_stays_multiple_choice_and_says_so(civi, tmp_path):
    assert "Imported as multiple choice" in civi("import", write(tmp_path / "q.jsonl", made.question(reference="p. 4")))
    assert Question.objects.get().form == "choice"


def test_inspect_gets_the_reference_as_target(civi, tmp_path):
    civi("import", write(tmp_path / "in.jsonl", open_row()))
    civi("export", "inspect", "--output", tmp_path / "out.jsonl")
    (sample,) = made.rows_in(tmp_path / "out.jsonl")
    assert (sample["choices"], sample["target"], sample["metadata"]["form"]) == (None, REFERENCE, "open")


def test_generation_checks_open_drafts_and_has_its_own_prompt(civi, study, llm):
    make_question(make_page(study), stem="What does a permit cost?")
    edit_instructions(study=study, text="Ask plainly.", form="open", by=None)
    sound = {"question": "What does a permit cost?", "reference": "$50.", "quotes": [QUOTE]}
    drafts = [sound, sound, sound | {"reference": ""}, sound | {"quotes": ["It is free."]}]
    llm.respond = script(reply(json.dumps({"questions": drafts})))
    civi("generate", "--model", "vendor/model", "--form", "open")
    assert "No selected page" in civi("generate", "--model", "vendor/model", "--form", "open")
    (call,) = (request.body for request in llm.requests if request.method == "POST")
    assert call["messages"][0]["content"].startswith("Ask plainly.")
    assert "reference" in json.dumps(call["response_format"])
    written = study.questions.filter(form="open").order_by("pk")
    assert [question.dropped for question in written] == ["", "duplicate", "structure", "quotes"]
    assert current_instructions(study).version == "built-in 1"


def test_an_open_question_is_written_flagged_repaired_and_goes_stale(study, lead):
    page, client = make_page(study), client_for(lead)
    address = study.url("generation:write", page.pk) + "?form=open"
    typed = {"stem": "What does a permit cost?", "reference": "", "quotes": QUOTE}
    assert "There is no reference answer." in client.post(address, typed).text
    assert "Reference answer" in client.post(address, typed | {"reference": "$60."}, follow=True).text
    question = Question.objects.get()
    for flags in ([], ["source_derivability"]):
        make_verdict(question, make_member(study, "validator"), flags=flags)
    address = study.url("generation:repair", question.pk)
    assert "Nothing has changed" in client.post(address, typed | {"reference": "$60."}).text
    client.post(address, typed | {"reference": "$50."})
    latest = send_back(question=question.revised_by, reason="Look again.", by=None)
    assert (latest.revision, latest.form, latest.reference) == (3, "open", "$50.")
    assert client.get(study.url("generation:tells")).status_code == 200
    store_snapshot(page=page, extracted=from_text("The permit costs $70.", title=page.title), method="text")
    assert standing_of(latest) == "stale"


def test_validators_agreement_is_also_given_by_form(study, lead):
    page, validators = make_page(study), [make_member(study, "validator") for _ in range(2)]
    opened = make_question(page, stem="What does it cost?", form="open", options=[], answer="", reference="$50.")
    for question in (opened, make_question(page)):
        make_verdict(question, validators[0])
        make_verdict(question, validators[1], flags=["source_attribution"] * question.is_open)
    client = client_for(lead)
    rows = client.get(study.url("judging:agreement")).context["breakdowns"]["Form"]
    assert [(row.label, row.agreed.raw.value) for row in rows] == [("Multiple choice", 1), ("Open", 0)]
    listed = client.get(f"{study.url('judging:disagreements')}?{rows[1].query}&outcome=all")
    assert (list(listed.context["page"]), "Reference answer" in listed.text) == ([opened], True)
