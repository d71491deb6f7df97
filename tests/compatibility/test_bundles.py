from evaluation.files.bundle.archive import opened_bundle

from evaluation.files.bundle.verifying import Verification, verify_bundle
from tests.made_up_files import zipped
from tests.programs import ROOT

BUNDLE = ROOT / "tests" / "stored" / "0.1.corrected.bundle.zip"


def test_a_bundle_is_read_and_verified_under_the_released_names(db, tmp_path):
    with opened_bundle(BUNDLE) as archive:
        assert (archive.names[0], archive.value("protocol.json")["release"]["name"]) == ("README.md", "v1")
    result = verify_bundle(BUNDLE)
    assert isinstance(result, Verification)
    assert (result.findings, result.made_with, result.files, result.answers) == ([], "0.1.0", 11, 73)
    broken = verify_bundle(zipped(tmp_path / "b.zip", {"manifest.json": "{"}))
    assert (broken.findings, broken.answers) == (["manifest.json is not valid JSON."], 0)
