"""A whole study, taken out and brought into a fresh one."""

import json

import pytest
from django.core.management import CommandError

from civi.participants import add_participants, give_consent
from curation.domains.rules import set_rule
from curation.extraction import extract
from curation.models import Snapshot
from curation.snapshots import store_snapshot
from evaluation.baseline import answering
from evaluation.baseline.arranging import create_baseline
from tests import factories
from tests import made_up_files as made
from tests.standins import services
from tests.validation.generation.outputs import item, output
from validation.models import Question, Verdict
from validation.revising import repair, send_back
from validation.writing import Wording

KINDS = ("pages", "index", "domain-rules", "questions", "verdicts", "human-answers", "answers")
HTML = f"""<main><h1>Permits</h1><p>{factories.QUOTE}</p><ol><li>Apply<ul><li>online</li></ul></li></ol>
<table><tr><th></th><th>Fee</th></tr><tr><td>Car</td><td>=$50</td></tr><tr><td colspan=2>No vans</td></tr></table>"""


@pytest.fixture
def lived_in(civi, llm, evaluated):
    """With repairs before and after its release, verdicts that are still blind, and a baseline taken here."""
    study, answer_questions = evaluated, llm.respond
    ada, zoe = study.members.order_by("name")
    page = study.pages.get(url=made.URL)
    store_snapshot(
        page=page, extracted=extract(HTML.encode()), method=Snapshot.Method.FETCH, final_url=f"{made.URL}/moved"
    )

    def reword(code):
        question = study.questions.get(code=code, revised_by=None)
        wording = Wording(f"{question.stem} Think of {code}.", question.options[::-1], "AF", question.quotes)
        return repair(question=question, wording=wording, note="=Clearer, now", by=None)

    for question in reword("q7"), send_back(question=study.questions.get(code="q3"), reason="Too easy", by=None):
        for validator in ada, zoe:
            factories.make_verdict(question, validator, seconds=12.5)
    factories.make_page(study, level="state")
    llm.respond = lambda request: services.reply(output(item(), item(answer="Z")))
    civi("generate", "--model", "vendor/writer")
    civi("release", "v2")
    llm.respond = answer_questions
    civi("evaluate", "--model", "vendor/model", "--condition", "agentic", "--condition", "closed-book")
    civi("diagnose", "--retry-control")
    release = study.releases.get(name="v2")
    baseline = create_baseline(release=release, name="Pilot", size=3, by=None)
    civi("evaluate", "--model", "vendor/other", "--condition", "rag", "--subset", baseline.subset.name)
    people = add_participants(baseline=baseline, pseudonyms=["Kit", "Lou", "Max"], by=None)
    for person, answers in zip(people, (["CH"] * 3, ["CH", "A", "CH"], ["A"]), strict=True):
        give_consent(participant=person, version=1)
        answering.move_to(person, 1)
        for position, letters in enumerate(answers, start=1):
            answering.save_response(participant=person, position=position, edit=answering.Edit(letters))
        if len(answers) == 3:
            answering.finish(participant=person)

    doubted = send_back(question=study.questions.get(code="q2"), reason="", by=None)
    factories.make_verdict(doubted, ada)
    factories.make_verdict(doubted, zoe, flags=["source_attribution"])
    factories.make_verdict(reword("q1"), ada, note="Still blind")
    factories.make_verdict(reword("q5"), zoe, note="Still blind", handed_in=False)
    set_rule(study=study, host="toronto.ca", jurisdiction=None, by=None)
    return study


def figures(civi, study, release="v2"):
    """But for the study's name, and that its runs say that they were imported."""
    text = civi("report", "--format", "json", "--study", study, "--release", release)
    text = text.replace(" (imported)", "").replace("(imported, ", "(")
    report = json.loads(text, parse_float=lambda number: round(float(number), 12))
    return report | {"study": None, "runs": [run | {"imported": None} for run in report["runs"]]}


def test_a_study_made_from_the_exports_gives_the_same_exports_and_figures(civi, lived_in, tmp_path):
    def export(study, ending, *options, kinds=KINDS):
        folder = tmp_path / " ".join([study, ending, *options])
        for kind in kinds:
            whole = ["--all"] * (kind == "questions")
            civi("export", kind, "--output", folder / f"{kind}.{ending}", "--study", study, *whole, *options)
        return folder, {path.name: path.read_bytes() for path in folder.iterdir()}

    original = figures(civi, lived_in.name)
    assert (original["questions"], original["validation"]["accepted"], len(original["runs"])) == (7, 6, 3)
    assert (original["human_baseline"]["participants"], original["runs"][0]["mean_ahr"]) == (2, 0)
    assert original["runs"][0]["arise"]["search_bypass"] == 1
    for ending in ("jsonl", "csv", "xlsx"):
        folder, files = export(lived_in.name, ending)
        assert "Ignored" not in civi("import", folder, "--study", ending)
        assert export(ending, ending)[1] == files
        assert figures(civi, ending) == original
        for study in lived_in.name, ending:
            counts = [line for line in civi("import", folder, "--study", study).splitlines() if line[-1] not in ".:"]
            assert len(counts) == 8 and all(line.endswith(" unchanged") and "," not in line for line in counts)

        assert not Verdict.objects.filter(validator__study__name=ending, note="Still blind").exists()
        generated = Question.objects.filter(study__name=ending, model="vendor/writer")
        assert {question.imported_prompt_version for question in generated} == {"built-in 1"}
        latest = Snapshot.objects.get(page__study__name=ending, version=2)
        assert (latest.structure, latest.final_url) == (extract(HTML.encode()).structure, f"{made.URL}/moved")

    earlier, _ = export(lived_in.name, "csv", "--release", "v1", kinds=["answers", "human-answers"])
    civi("import", earlier, "--study", "csv", "--release", "v1")
    assert figures(civi, "csv", "v1") == figures(civi, lived_in.name, "v1")

    civi("export", "bundle", "--output", bundle := tmp_path / "b.zip", "--study", lived_in.name, "--page-text")
    assert "verifies" in civi("verify", bundle)
    civi("import", bundle, "--study", "Bundle")
    assert figures(civi, "Bundle") == original
    assert not Question.objects.filter(study__name="Bundle").exclude(revision_note="").exists()
    for study in lived_in.name, "Bundle":
        assert " added" not in civi("import", bundle, "--study", study)


def test_default_exports_of_questions_and_verdicts_import_together(civi, lived_in, tmp_path):
    for kind in ("questions", "verdicts"):
        civi("export", kind, "--output", tmp_path / "out" / f"{kind}.csv", "--study", lived_in.name)
    output = civi("import", tmp_path / "out", "--study", "Copy")
    assert "on questions or revisions that are not in the study" in output and "Ignored" not in output
    # The two are on a revision that was made after the release.
    assert "Verdicts: 2 skipped, 18 added" in output and "in the study: q2." in output
    with pytest.raises(CommandError, match="is not in the study"):
        civi("import", tmp_path / "out" / "verdicts.csv", "--study", "Empty")
