import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import threading
import zipfile

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connections

from evaluation.files.bundle import verifying, writing
from evaluation.models import Answer
from evaluation.results.report import build_report
from tests import factories
from tests import made_up_files as made
from tests.standins import services
from validation.releases.freezing import hash_of_contents


def bundle_files(civi, path, *options):
    civi("export", "bundle", "--output", path, *options)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def rehashed(files):
    manifest = json.loads(files["manifest.json"])
    manifest["sha256"] = {name: hashlib.sha256(files[name].encode()).hexdigest() for name in manifest["sha256"]}
    return files | {"manifest.json": json.dumps(manifest)}


def test_a_bundle_verifies_and_holds_no_identity_or_page_text_unless_asked(civi, evaluated, tmp_path):
    files = bundle_files(civi, tmp_path / "b.zip")
    assert "21 answers their traces" in civi("verify", tmp_path / "b.zip")
    report = json.loads(files["report.json"])
    assert report == json.loads(civi("report", "--format", "json"))
    assert (report["validation"]["n"], report["human_baseline"]["participants"], len(report["runs"])) == (7, 2, 4)
    assert "6 questions about government services" in files["README.md"]
    for secret in ("Ada", "Quill", "Private remark", "Reed", "day pass", "test-key"):
        assert not [name for name, content in files.items() if secret in content], secret
    assert " added" not in civi("import", tmp_path / "b.zip")

    files = bundle_files(civi, tmp_path / "text.zip", "--page-text")
    assert [name for name, content in files.items() if "day pass" in content] == ["pages.jsonl", "traces.jsonl"]
    assert "verifies" in civi("verify", tmp_path / "text.zip")
    files["pages.jsonl"] = files["pages.jsonl"].replace("day pass", "week pass")
    with pytest.raises(CommandError, match=f"the text of {made.URL} was altered"):
        civi("verify", made.zipped(tmp_path / "altered.zip", rehashed(files)))


ALTERATIONS = [
    ("report.json", '"accuracy": 0.5,', '"accuracy": 0.9,', "runs 1 (vendor/model, agentic) accuracy: it says 0.9"),
    ("report.json", '"accepted": 6', '"accepted": 7', "validation accepted: it says 7, but the evidence gives 6"),
    ("answers.jsonl", '"correct": false', '"correct": true', "line 2 (q2, vendor/model): “correct” is true"),
    ("answers.jsonl", '"mode": "grounding"', '"mode": "retrieval"', '“mode” is "retrieval", but its trace'),
    ("answers.jsonl", '"model": "vendor/model"', '"model": "other"', 'but protocol.json gives "vendor/model"'),
    ("answers.jsonl", '"extractor_letters": null', '"extractor_letters": ["C", "H"]', "“extractor_letters” is"),
    ("traces.jsonl", "Answer: A", "Answer: C, H", "line 2 (q2, vendor/model): “reply” is"),
    ("traces.jsonl", f'"retrieved": ["{made.URL}", ', '"retrieved": [', "not those that its searches returned"),
    ("questions.jsonl", "permit 3?", "permit 9?", "(q3, vendor/model): the model was put another question"),
    ("questions.jsonl", '["C", "H"]', '["A"]', "does not give the release’s content hash"),
    ("verdicts.jsonl", 'attribution": true', 'attribution": false', "q1 is flagged, yet it is in the release"),
    ("human-answers.jsonl", '"A"', '"C, H"', "human_baseline mean: it says 0.83"),
    ("protocol.json", '"demo": false', '"demo": true', "report.json, demo: it says false"),
    ("README.md", "50.0%", "90.0%", "README.md does not say what the other files do"),
    ("answers.jsonl", '"searched"', '"sought"', "Line 1 of answers.jsonl or traces.jsonl is not as CIVI writes it"),
]


def test_verify_names_what_was_altered_even_when_the_hashes_were_made_to_match(civi, evaluated, tmp_path):
    def findings(files):
        with pytest.raises(CommandError, match="does not verify") as refusal:
            civi("verify", made.zipped(tmp_path / "altered.zip", files))
        return str(refusal.value)

    files = bundle_files(civi, tmp_path / "b.zip")
    for name, old, new, finding in ALTERATIONS:
        altered = files | {name: files[name].replace(old, new)}
        assert finding in findings(rehashed(altered))
    assert "README.md was altered: its hash" in findings(files | {"README.md": "Trust us."})

    disowned = json.dumps({"host": "toronto.ca", "country": None, "origin": "manual", "exact": False})
    assert "mean_ahr: it says 1.0" in findings(rehashed(files | {"domain-rules.jsonl": disowned}))
    without_a_failure = {name: files[name].splitlines(keepends=True) for name in ("answers.jsonl", "traces.jsonl")}
    without_a_failure = {name: "".join(lines[:1] + lines[2:]) for name, lines in without_a_failure.items()}
    assert "unscored: it says 0, but the evidence gives 1" in findings(rehashed(files | without_a_failure))
    assert "out of step at line 2" in findings(files | {"traces.jsonl": without_a_failure["traces.jsonl"]})
    assert "extra.txt was added" in findings(files | {"extra.txt": ""})
    assert "verdicts.jsonl is missing" in findings({name: files[name] for name in files if name != "verdicts.jsonl"})

    questions = [json.loads(line) | {"answer": ["A"]} for line in files["questions.jsonl"].splitlines()]
    protocol = json.loads(files["protocol.json"])
    protocol["release"]["content_hash"] = hash_of_contents(
        [q["jurisdiction"], q["id"], q["question"], q["options"], "A", q["quotes"], q["source_url"], q["cofog"]]
        for q in questions
    )
    regraded = {"questions.jsonl": "\n".join(map(json.dumps, questions)), "protocol.json": json.dumps(protocol)}
    assert "(q1, vendor/model): “correct” is true, but its trace gives false" in findings(rehashed(files | regraded))


def test_a_verdict_that_is_still_blind_stays_out(civi, study, tmp_path):
    question = factories.make_release(study).questions.first()
    factories.make_verdict(question, factories.make_member(study, "validator"), flags=["source_attribution"])
    assert bundle_files(civi, tmp_path / "b.zip")["verdicts.jsonl"] == ""


def test_what_is_no_bundle_is_refused(civi, tmp_path):
    for path in made.jsonl(tmp_path / "a.zip", {}), made.zipped(tmp_path / "b.zip", {"a.txt": ""}):
        with pytest.raises(CommandError, match="is not a bundle"):
            civi("verify", path)


@pytest.mark.django_db(transaction=True)
def test_a_bundle_is_of_one_moment_while_others_write_and_verifies_without_a_database(civi, tmp_path, monkeypatch):
    study = factories.make_study()
    question = factories.make_release(study).questions.first()
    validators = [factories.make_member(study, "validator") for _ in range(2)]

    def judge():
        for validator in validators:
            factories.make_verdict(question, validator)
        connections.close_all()

    def report_then_judge(*arguments):
        report, thread = build_report(*arguments), threading.Thread(target=judge)
        thread.start()
        thread.join()
        return report

    monkeypatch.setattr(writing, "build_report", report_then_judge)
    assert bundle_files(civi, tmp_path / "b.zip")["verdicts.jsonl"] == ""
    assert question.verdicts.count() == 2

    environment = os.environ | {"CIVI_DATA_DIR": str(tmp_path / "new"), "DATABASE_URL": ""}
    subprocess.run([sys.executable, "manage.py", "verify", tmp_path / "b.zip"], env=environment, check=True)
    assert not list((tmp_path / "new").glob("*.sqlite3"))


def test_a_reply_to_a_negative_question_reads_alike_in_a_run_an_import_and_a_bundle(civi, llm, tmp_path):
    stem, options = "Who is NOT eligible?", factories.OPTIONS
    reply = f"**Eligible:**\n- C. {options[2]}\n\n**Not eligible:**\n- A. {options[0]}"
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(question=stem, answer="C")), "--validated")
    civi("release", "v1")
    llm.respond = lambda request: services.reply(reply)
    civi("evaluate", "--model", "vendor/model", "--condition", "closed-book")
    result = made.result(response=reply) | {"question": made.lettered(stem)}
    civi("import", made.workbook(tmp_path / "ca_municipal_full_results.xlsx", result))
    civi("import", made.jsonl(tmp_path / "a.jsonl", {"id": "q1", "model": "other", "reply": reply}))

    assert list(Answer.objects.values_list("rule_letters", flat=True)) == [None] * 3
    bundle_files(civi, tmp_path / "b.zip")
    assert "verifies" in civi("verify", tmp_path / "b.zip")


def test_a_question_reworded_before_its_first_verdicts_counts_in_a_bundle_s_agreement(civi, tmp_path):
    for stem in "What holds for the premit?", "What holds for the permit?":
        civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(question=stem)))
    verdicts = [{"id": "q1", "validator": name} | dict.fromkeys(factories.CRITERIA, True) for name in ("Ada", "Zoë")]
    civi("import", made.jsonl(tmp_path / "v.jsonl", *verdicts))
    civi("release", "v1")

    assert json.loads(bundle_files(civi, tmp_path / "b.zip")["report.json"])["validation"]["n"] == 1
    assert "verifies" in civi("verify", tmp_path / "b.zip")


# What the report loads along with its inputs, and no figure rests on.
NOT_NEEDED = {"evaluation_subset.seed", "curation_jurisdiction.title", "baseline_baseline.imported"}
NOT_NEEDED |= {"baseline_baseline.name", "curation_page.status"}  # A selected page's host comes as a domain rule.


def test_the_scratch_study_is_given_whatever_the_report_reads(civi, evaluated, tmp_path, monkeypatch):
    """When this fails, put the column in the bundle and in scratch.py, or else in NOT_NEEDED."""
    read, given = set(), set()

    def filled(columns):
        fields = [field for model in apps.get_models(include_auto_created=True) for field in model._meta.fields]
        return {
            f"{field.model._meta.db_table}.{field.column}"
            for field in fields
            if (field.model._meta.db_table, field.column) in columns
            and any(
                value not in (None, field.get_default())
                for value in field.model.objects.values_list(field.attname, flat=True)
            )
        }

    def watched_report(*arguments):
        database = connections["default"].connection
        database.set_authorizer(lambda action, table, column, *_: read.add((table, column)) or sqlite3.SQLITE_OK)
        report = build_report(*arguments)
        database.set_authorizer(None)
        given.update(filled(read))
        return report

    bundle_files(civi, tmp_path / "b.zip")
    monkeypatch.setattr(verifying, "build_report", watched_report)
    civi("verify", tmp_path / "b.zip")
    assert "evaluation_diagnosis.gold_retrieved" in given
    assert filled(read) - given - NOT_NEEDED == set()


def test_a_bundle_holds_a_hidden_run_and_verifies(civi, evaluated, tmp_path):
    Answer.objects.earliest("pk").run.family().filter(parent=None).update(hidden=True)
    report = json.loads(bundle_files(civi, tmp_path / "b.zip")["report.json"])
    assert (len(report["runs"]), len(report["hidden_runs"])) == (3, 1)
    assert "21 answers their traces" in civi("verify", tmp_path / "b.zip")
