"""The bundle of a run that was really worked, and what `civi verify` says of changed copies."""

import csv
import hashlib
import json
import shutil
import zipfile

import pytest
from django.core.management import CommandError

from casework.files import _grades
from casework.receipts import step_digest
from civi.bundles.verifying import verify_bundle
from civi.errors import Refused
from tests.casework.factories import CHECKS, REFERENCE, make_packet
from tests.casework.results.planted import plant, release_of, work

pytestmark = pytest.mark.usefixtures("bubblewrap")

STEPS = "steps/1.jsonl"


def exported(civi, folder, *options):
    civi("cases", "export", "bundle", "--output", folder.with_suffix(".zip"), *options)
    zipfile.ZipFile(folder.with_suffix(".zip")).extractall(folder)
    return folder


def findings_after(bundle, *changes):
    """Of a copy in which each function has changed the named file's JSON, and the manifest has the new hashes."""
    copy = bundle.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(bundle, copy)
    for name, change in changes:
        text = (copy / name).read_text()
        values = list(map(json.loads, text.splitlines() if name.endswith("l") else [text]))
        change(values)
        (copy / name).write_text("".join(json.dumps(value) + "\n" for value in values))
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["sha256"] = {name: hashlib.sha256((copy / name).read_bytes()).hexdigest() for name in manifest["sha256"]}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    return "\n".join(verify_bundle(copy).findings)


def test_a_bundle_verifies_and_names_what_was_changed(civi, study, llm, tmp_path, django_assert_num_queries):
    work(civi, study, llm)
    bundle = exported(civi, tmp_path / "public")
    with django_assert_num_queries(0):
        said = civi("verify", tmp_path / "public.zip")
    assert "the chains of 1 attempt are whole (12 steps)" in said and "no grade was recomputed" in said
    assert len(list((bundle / "blobs").iterdir())) == 3 + 2
    for path in bundle.rglob("*.*"):
        assert not [text for text in (b"1250,", b"1250}", b'"expect', b"comes off") if text in path.read_bytes()]
    assert findings_after(bundle) == ""

    def forge(links):
        links[4]["step"]["messages"][0]["content"] = "Forged"

    def rehash(links, start=4, stop=None):
        for link in links[start:stop]:
            link["digest"] = step_digest(links[link["number"] - 1]["digest"], link["number"], link["step"])

    def renumber(links):
        for number, link in enumerate(links):
            link["number"] = number

    for changes, finding in [
        ([(STEPS, forge)], "steps/1.jsonl (vendor/model on case-1): step 4 was changed"),
        (
            [(STEPS, forge), (STEPS, lambda links: rehash(links, stop=5))],
            "step 5 was changed, or no longer follows step 4",
        ),
        ([(STEPS, forge), (STEPS, rehash)], "its hash is not the one that the attempt names"),
        ([(STEPS, lambda links: links.pop(3))], "step 3 is missing"),
        ([(STEPS, lambda links: links.pop(0))], "step 0 is missing"),
        ([(STEPS, lambda links: links.pop(3)), (STEPS, renumber)], "step 3 was changed, or no longer follows step 2"),
        ([(STEPS, lambda links: links.insert(2, links.pop(3)))], "step 3 is out of order: it stands before step 2"),
        ([(STEPS, list.pop), (STEPS, list.pop)], "its end is cut off: steps 10 to 11 are missing"),
        (
            [("attempts.jsonl", lambda rows: rows[0]["submission"].update(answer="{}"))],
            "not the one that step 11 froze",
        ),
        ([("attempts.jsonl", lambda rows: rows[0].update(cost=0))], "its cost is not the total of its steps"),
        ([("attempts.jsonl", lambda rows: rows[0]["grade"].update(status="passed"))], "its checks make it failed"),
        ([("attempts.jsonl", list.clear)], "failed of vendor/model is given as 1"),
        ([("attempts.jsonl", lambda rows: rows[0].clear())], "is not as CIVI writes it"),
        ([("cases.jsonl", lambda rows: rows[0]["files"].popitem())], "not those of its fingerprint"),
        ([("cases.jsonl", lambda rows: rows[0].update(family="b"))], "not the cases that the release froze"),
        ([("runs.jsonl", lambda rows: rows[0].update(model="other"))], "not the start of this run’s model"),
        ([("report.json", lambda rows: rows[0]["runs"][0].update(pass_rate=0.5))], "pass_rate of vendor/model"),
    ]:
        assert finding in findings_after(bundle, *changes)
    (draft := bundle / "blobs" / hashlib.sha256(b"Invoice 17\nDraft <b>\n").hexdigest()).write_text("Forged")
    assert "is outbox/memo.txt of vendor/model on case-1, from step 6" in findings_after(bundle)
    draft.unlink()
    with pytest.raises(CommandError, match=r"it is outbox/memo\.txt of vendor/model on case-1"):
        civi("verify", bundle)


def test_with_keys_grades_are_recomputed_and_scripts_only_in_a_sandbox(civi, study, llm, tmp_path, monkeypatch):
    script = {"memo.py": b"def check(submission, outbox):\n    return (outbox / 'memo.txt').exists()\n"}
    checks = [*CHECKS, {"id": "memo", "type": "script", "path": "memo.py"}]
    work(civi, study, llm, [make_packet(checks=checks, private=script)])
    (tmp_path / "theirs.jsonl").write_text(json.dumps({"id": "case-1", "submission": REFERENCE}))
    civi("cases", "grade", tmp_path / "theirs.jsonl", "--model", "theirs")
    bundle = exported(civi, tmp_path / "whole", "--keys")
    said = civi("verify", bundle)
    assert "2 grades were recomputed" in said and "1 attempt was imported" in said

    def raise_grade(rows):
        rows[0]["grade"].update(status="passed", score=1.0, outcomes=[[check["id"], True, True] for check in checks])

    def no_sandbox():
        raise Refused("Install bubblewrap.")

    monkeypatch.setattr(_grades, "sandbox_backend", no_sandbox)
    said = civi("verify", bundle)
    assert "0 grades were recomputed" in said and "The check “memo” gave no verdict" in said
    assert "“amount” fails here, and passes in its grade" in findings_after(bundle, ("attempts.jsonl", raise_grade))
    assert "key of case-1 was changed" in findings_after(
        bundle, ("keys.jsonl", lambda rows: rows[0]["files"].popitem())
    )


def test_results_have_a_row_for_each_run_and_case(civi, study, tmp_path):
    plant(release_of(study, "abc"), "a", "PF-", hidden=True)
    assert "Wrote 3 results" in civi("cases", "export", "results", "--output", tmp_path / "results.csv")
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["status"]) for row in rows[1:]] == [("case-01", "failed"), ("case-02", "unscored")]
    assert json.loads(rows[1]["checks"]) == {"decision": True, "amount": False}
    with pytest.raises(CommandError, match="must end in"):
        civi("cases", "export", "results", "--output", tmp_path / "results.pdf")
