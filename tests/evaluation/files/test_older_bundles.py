"""A bundle that 0.1 wrote, of the study that tests/processes/test_stored_studies.py describes."""

import hashlib
import json
import zipfile

import pytest

from civi.bundles.verifying import verify_bundle
from evaluation.files.bundle.corrections import RULE_VERSIONS
from tests.made_up_files import zipped
from tests.programs import ROOT

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]
BUNDLE = ROOT / "tests" / "stored" / "0.1.corrected.bundle.zip"


@pytest.fixture
def findings(tmp_path):
    """Of the bundle with one replacement in one line of a file, and its hashes made to match."""

    def after(name=None, line=None, old="", new="", **manifest_fields):
        with zipfile.ZipFile(BUNDLE) as archive:
            files = {name: archive.read(name).decode() for name in archive.namelist()}
        if name:
            parts = files[name].splitlines(keepends=True) if line else [files[name]]
            at = (line or 1) - 1
            assert old in parts[at]
            parts[at] = parts[at].replace(old, new)
            files[name] = "".join(parts)
        manifest = json.loads(files.pop("manifest.json")) | manifest_fields
        manifest["sha256"] = {name: hashlib.sha256(content.encode()).hexdigest() for name, content in files.items()}
        altered = zipped(tmp_path / "altered.zip", files | {"manifest.json": json.dumps(manifest)})
        return "\n".join(verify_bundle(altered).findings)

    return after


def test_it_verifies_and_each_difference_is_put_down_to_its_correction(civi):
    verdict, _, *sections = civi("verify", BUNDLE).split("\n\n")
    assert "verifies: 11 files match their hashes, 73 answers their traces" in verdict
    for heading, difference in [
        ("(reading, version 2)", '(q4, vendor/model): “rule_letters” is ["A"] and would now be ["C", "H"]'),
        ("(citations, version 2)", '“cited” is ["https://tips.example/x"] and would now be []'),
        ("(addresses, version 2)", "(q7, vendor/model): “gold_retrieved” is false and would now be true"),
        ("(quotes, version 2)", "(q8, vendor/model): “evidence_shown” is true and would now be false"),
        ("(scoring, version 2)", "(q9, vendor/model): it is scored, and would now be unscored"),
        ("(pooling, version 2)", "(vendor/barely, agentic) delta_skip: 1.0 would now be null"),
        ("(pooling, version 2)", "retrieval_bound pooled: 0.1579 would now be"),
        ("the main figures would change", "(vendor/model, rag) accuracy: 0.9167 would now be 1.0"),
    ]:
        assert any(heading in section and difference in section for section in sections), heading


ALTERATIONS = [
    # A reply that the rules read otherwise now is still not open to just any reading.
    ("answers.jsonl", 15, '"rule_letters": ["A"]', '"rule_letters": ["B"]', '“rule_letters” is ["B"], but its'),
    ("answers.jsonl", 14, '"correct": false', '"correct": true', "line 14 (q3, vendor/model): “correct” is true"),
    ("answers.jsonl", 19, 'letters": ["A"]', 'letters": ["C", "H"]', "line 19 (q8, vendor/model): “rule_letters”"),
    ("answers.jsonl", 15, '"cited": ["https://tips.example', '"cited": ["https://toronto.ca', "“cited” is"),
    ("answers.jsonl", 19, '"gold_retrieved": false', '"gold_retrieved": true', "“gold_retrieved” is true"),
    ("report.json", None, '"pooled": 0.1578', '"pooled": 0.4578', "retrieval_bound pooled: it says 0.4578"),
    ("report.json", None, '"delta_skip": 1.0', '"delta_skip": 0.5', "delta_skip: it says 0.5"),
    ("report.json", None, '"unread": ', '"not_read": ', 'unread: it says "(absent)"'),
    ("report.json", None, "max tokens 900, repeat", "max tokens 9000, repeat", "closed-book) name: it says"),
    ("README.md", None, "41.7%", "91.7%", "README.md does not say what the other files do"),
]


@pytest.mark.parametrize("alteration", ALTERATIONS, ids=lambda alteration: alteration[3])
def test_its_age_excuses_only_what_0_1_really_gave(findings, alteration):
    *replacement, finding = alteration
    assert finding in findings(*replacement)


def test_a_new_bundle_records_the_versions_of_its_rules(civi, evaluated, tmp_path):
    civi("export", "bundle", "--output", tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        assert json.loads(archive.read("manifest.json"))["rules"] == RULE_VERSIONS
    result = verify_bundle(tmp_path / "b.zip")
    assert (result.findings, result.corrections) == ([], {})


def test_a_bundle_that_claims_todays_rules_is_held_to_their_figures(findings):
    assert "delta_skip: it says 1.0, but the evidence gives null" in findings(rules=RULE_VERSIONS)
