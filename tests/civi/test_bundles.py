"""What bundles of every kind share, tried with a made-up kind that has folders and blobs."""

import json
import zipfile

import pytest
from django.core.management import CommandError

from civi.blobs import store_blobs
from civi.bundles.verifying import BUNDLE_KINDS, BundleKind
from civi.bundles.writing import blob_files, json_file, write_archive
from tests.made_up_files import zipped


def check_the_sum(archive, result):
    figures = archive.value("cases/a/sum.json")
    if sum(figures["terms"]) != figures["total"]:
        result.findings.append("cases/a/sum.json does not add up.")


@pytest.fixture
def files(db, monkeypatch, tmp_path):
    monkeypatch.setitem(BUNDLE_KINDS, "sums", BundleKind(1, {"adding": 2}, lambda name: "/" in name, check_the_sum))
    hashes = store_blobs(f"File {number % 30}".encode() for number in range(60))
    own = [("cases/a/sum.json", json_file({"terms": [1, 2], "total": 3})), ("cases/a/.profile", [b"hidden"])]
    pieces = write_archive([*own, *blob_files(hashes)], kind="sums", format=1, rules={"adding": 2})
    (tmp_path / "b.zip").write_bytes(b"".join(pieces))
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_manifest(files, **fields):
    return files | {"manifest.json": json.dumps(json.loads(files["manifest.json"]) | fields)}


def test_a_bundle_verifies_as_a_zip_unpacked_and_zipped_again(civi, files, tmp_path):
    clutter = {"b/cases/.DS_Store": "", "b/.git/HEAD": "", "__MACOSX/b/._manifest.json": ""}
    again = zipped(tmp_path / "again.zip", {f"b/{name}": content for name, content in files.items()} | clutter)
    with zipfile.ZipFile(again) as archive:
        archive.extractall(tmp_path / "unpacked")
    for path in tmp_path / "b.zip", again, tmp_path / "unpacked", tmp_path / "unpacked" / "b":
        assert f"{path.name} verifies: 32 files match their hashes." in civi("verify", path)


def test_whatever_was_changed_in_a_folder_is_named(civi, files, tmp_path):
    def refusal(altered):
        with pytest.raises(CommandError) as refused:
            civi("verify", zipped(tmp_path / "altered.zip", altered))
        return str(refused.value)

    hashes = json.loads(files["manifest.json"])["sha256"]
    first, second, *_ = blobs = [name for name in files if name.startswith("blobs/")]
    assert "cases/a/.profile was altered" in refusal(files | {"cases/a/.profile": "other"})
    assert "cases/a/.more was added" in refusal(files | {"cases/a/.more": ""})
    assert "does not add up" in refusal(files | {"cases/a/sum.json": '{"terms": [1], "total": 3}'})
    swapped = with_manifest(files | {first: files[second]}, sha256=hashes | {first: hashes[second]})
    assert f"{first} was altered: its hash is not its name" in refusal(swapped)
    assert "blobs: and 20 more." in refusal({name: files[name] for name in files if name not in blobs})
    assert "../b.zip is missing" in refusal(with_manifest(files, sha256=hashes | {"../b.zip": ""}))

    for unknown in {"kind": "products"}, {"format": 2}:
        assert "in a format that this one cannot check" in refusal(with_manifest(files, **unknown))
    for malformed in {"rules": {"adding": "old"}}, {"rules": []}, {"kind": []}, {"sha256": None}:
        assert "manifest.json is not as CIVI writes it" in refusal(with_manifest(files, **malformed))
    later = with_manifest(files | {"cases/a/.more": ""}, rules={"adding": 3}, civi="9.0")
    assert "made by CIVI 9.0, whose rules differ (adding)" in refusal(later)
