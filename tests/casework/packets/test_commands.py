import hashlib
import zipfile

import pytest
from django.core.management import CommandError

from casework.models import Case
from civi.models import Blob, Study
from tests.casework.factories import CHECKS, add_case, make_packet, release_cases
from tests.casework.packets.saved import by_hand, files_in, folder_of, zip_of
from tests.factories import client_for, make_study


def test_adding_makes_a_study_of_cases_alone(civi, tmp_path):
    folder = folder_of(tmp_path / "case-1", by_hand())
    assert "Would add" in civi("cases", "add", folder, "--dry-run") and not Study.objects.exists()
    assert "Cases: 1 added" in civi("cases", "add", folder)
    assert Study.objects.get().benchmarks == ["office"]
    assert "civi cases report" in civi("report")
    with pytest.raises(CommandError, match="--validated"):
        civi("cases", "release", "v1")
    assert "1 labelled" in civi("cases", "add", folder, "--validated")
    civi("cases", "add", folder_of(tmp_path / "later", by_hand()))
    said = civi("cases", "release", "v1")
    assert "v1 with 1 case" in said and "Left out 1 case" in said and "later" in said


def test_unsound_or_untested_checks_are_warned_of_when_added_labelled_and_released(civi, tmp_path, study, lead):
    script = {"checks": [*CHECKS, {"id": "s", "type": "script", "path": "s.py"}], "private": {"s.py": b"check = max"}}
    for name, fields in {"good": {}, "lax": {"checks": CHECKS[:1]}, "scripted": script}.items():
        folder_of(tmp_path / name, by_hand(**fields))
    client, said = client_for(lead), [civi("cases", "add", tmp_path)]
    marks = {"mark": "label", "case": [case.pk for case in study.cases.all()]}
    said.append(client.post(study.url("cases:mark"), marks, follow=True).text)
    said += [client.get(study.url("cases:releases")).text, civi("cases", "release", "v1")]
    for text in said:
        assert "right work fail: lax." in text and "have not been tested here: scripted." in text
    assert "Unsound checks" in said[1] and "v1 with 3 cases" in said[3]


def test_a_refused_packet_stores_nothing_not_even_a_study(civi, tmp_path):
    folder_of(tmp_path / "good", by_hand())
    folder_of(tmp_path / "bad", by_hand({"submission.schema.json": b"{"}))
    for command in (["cases", "add"], ["import"]):
        with pytest.raises(CommandError, match=r"bad/submission\.schema\.json"):
            civi(*command, tmp_path)
    assert not (Study.objects.exists() or Blob.objects.exists())


@pytest.mark.parametrize("given", ["", "case-1.zip"])
def test_import_takes_packets_too(civi, tmp_path, given):
    study = make_study()
    zip_of(tmp_path / "case-1.zip", by_hand())
    assert "Cases: 1 added" in civi("import", tmp_path / given, "--validated")
    study.refresh_from_db()
    assert study.benchmarks == ["questions", "office"]
    assert study.cases.get(validated_elsewhere=True).fingerprint == make_packet().fingerprint


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_a_public_export_holds_nothing_private(civi, tmp_path, name):
    checks = [{"id": "SECRET", "type": "number", "field": "/amount", "expect": 987654}]
    private = {"explanation.md": b"SECRET", "reference/SECRET.txt": b"SECRET", "facts.json": b'{"a": "SECRET"}'}
    packet = make_packet(checks=checks, reference={"decision": "pay", "amount": 987654}, private=private)
    release = release_cases(make_study(), [packet])
    civi("cases", "export", "public", "--output", tmp_path / name)
    if name.endswith(".zip"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            archive.extractall(tmp_path / "out")
    files = files_in(tmp_path / "out")
    assert set(files) == {
        f"case-1/{p}" for p in [*packet.files, "case.json", "manifest.json", "submission.schema.json"]
    }
    hashes = [hashlib.sha256(content).hexdigest() for content in packet.private.values()]
    for secret in ["SECRET", "987654", packet.key_digest, release.content_hash, *hashes]:
        assert not any(secret.encode() in content for content in files.values())


@pytest.mark.parametrize(("kind", "suffix"), [("packets", ""), ("packets", ".zip"), ("public", ".zip")])
def test_export_add_and_export_again_are_identical(civi, tmp_path, kind, suffix):
    study = make_study("First")
    add_case(study, code="é 1")
    add_case(study, code="é 1", title="Revised", tags=("b", "a"), private={"reference/letter.txt": b"A\r\n"})
    add_case(
        study, code="data", kind="analysis", checks=None, files={"manifest.json": b"1"}, details={"b": 1, "a": 2.5}
    )
    first, second = tmp_path / f"first{suffix}", tmp_path / f"second{suffix}"
    civi("cases", "export", kind, "--output", first)
    civi("cases", "add", first, "--study", "Second")
    civi("cases", "export", kind, "--output", second, "--study", "Second")
    assert first.read_bytes() == second.read_bytes() if suffix else files_in(first) == files_in(second)
    assert dict(Case.objects.filter(study__name="Second").values_list("code", "revision")) == {"é 1": 2, "data": 1}


def test_a_public_export_never_lands_beside_keys(civi, tmp_path):
    release_cases(make_study())
    for _ in range(2):
        civi("cases", "export", "packets", "--output", tmp_path / "out")
    before = files_in(tmp_path)
    with pytest.raises(CommandError, match="already holds other files"):
        civi("cases", "export", "public", "--output", tmp_path / "out")
    assert files_in(tmp_path) == before


def test_an_export_is_of_the_latest_release_and_says_what_that_lacks(civi, tmp_path):
    add_case(release_cases(make_study()).study, code="later")
    assert "Give --all" in civi("cases", "export", "public", "--output", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["case-1"]
    assert "Wrote 2 packets" in civi("cases", "export", "public", "--all", "--output", tmp_path / "all")
