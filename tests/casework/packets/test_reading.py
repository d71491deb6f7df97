import codecs
import json
import os
import stat
import unicodedata
import zipfile

import pytest

from casework.packet_format import limits
from casework.packets.reading import read_packets
from casework.packets.writing import packet_files, write_packet
from civi.errors import Refused
from tests.casework.factories import BRIEF, CHECKS, FILES, SCHEMA, make_packet
from tests.casework.packets.saved import by_hand, files_in, folder_of, zip_of

either_form = pytest.mark.parametrize("save", [folder_of, zip_of])


def refusal(*paths):
    with pytest.raises(Refused) as refused:
        read_packets(paths)
    return str(refused.value)


def as_json(value):
    return json.dumps(value).encode()


def schema_with(amount, **more):
    return {
        "submission.schema.json": as_json(SCHEMA | {"properties": SCHEMA["properties"] | {"amount": amount}} | more)
    }


def test_a_packet_is_the_same_in_every_wrapping(tmp_path):
    files = by_hand({"records/résumé.txt": b"A"})
    decomposed = {unicodedata.normalize("NFD", path): content for path, content in files.items()}
    litter = [".DS_Store", "records/._credit.txt", "records/Thumbs.db", "records/~$memo.docx", "private/desktop.ini"]
    zip_of(tmp_path / "zips" / "case-1.zip", files)
    wrappings = [
        folder_of(tmp_path / "all" / "case-1", files),
        tmp_path / "all",
        tmp_path / "zips",
        tmp_path / "zips" / "case-1.zip",
        zip_of(tmp_path / "deep.zip", files, "export/2026/case-1/"),
        zip_of(
            tmp_path / "mac.zip", {f"case-1/{p}": c for p, c in decomposed.items()} | {"__MACOSX/case-1/a.eml": b""}
        ),
        zip_of(tmp_path / "windows.zip", {p.replace("/", "\\"): c for p, c in files.items()}, "case-1\\"),
        folder_of(tmp_path / "litter" / "case-1", files | dict.fromkeys(litter, b"x")),
        folder_of(
            tmp_path / "caps" / "case-1",
            {p.replace("private/c", "private/C").replace("private", "Private"): c for p, c in files.items()},
        ),
    ]
    expected = make_packet(files=FILES | {"records/résumé.txt": b"A"})
    for path in wrappings:
        (packet,) = read_packets([path])
        assert (packet, packet.notes) == (expected, ()), path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_json_as_windows_saves_it(tmp_path, encoding):
    files = by_hand({"case.json": '{\n"title": "Café’s bill"\n}'.encode()})
    for path in files.keys() - FILES.keys():
        files[path] = files[path].decode().replace("\n", "\r\n").encode(encoding)
    assert read_packets([folder_of(tmp_path / "case-1", files)]) == [make_packet(title="Café’s bill")]


def test_records_keep_their_bytes(tmp_path):
    record = codecs.BOM_UTF8 + b"a,b\r\n"
    (packet,) = read_packets([folder_of(tmp_path, by_hand({"records/a.csv": record}))])
    assert packet.files["records/a.csv"] == record


@either_form
def test_hidden_files_and_unknown_fields_reach_neither_office_nor_export(tmp_path, save):
    hidden = {".git/objects/ab": b"SECRET", "records/.env": b"SECRET", "case.json": b'{"answer": "SECRET"}'}
    (packet,) = read_packets([save(tmp_path / "case-1", by_hand(hidden))])
    assert packet == make_packet()
    assert not any(b"SECRET" in content for _, content in packet_files(packet))
    assert [note.rpartition(" ")[2] for note in packet.notes] == ["case-1/.git", "case-1/records/.env", "answer"]


def test_case_json_chooses_among_emails(tmp_path):
    changes = {
        "reply.eml": BRIEF,
        "case.json": as_json({"id": "other", "assignment": "./reply.eml", "tags": ["b", "a"]}),
    }
    (packet,) = read_packets([folder_of(tmp_path, by_hand(changes))])
    assert (packet.code, packet.assignment, packet.tags) == ("other", "reply.eml", ("a", "b"))


FAULTS = [
    ({"submission.schema.json": None}, "submission.schema.json", "missing"),
    ({"submission.schema.json": b'{"type":\n}'}, "submission.schema.json", "line 2"),
    ({"submission.schema.json": b"[]"}, "submission.schema.json", "object"),
    ({"submission.schema.json": b'{"type": "array"}'}, "submission.schema.json", "object"),
    ({"submission.schema.json": b"[" * 100_000}, "submission.schema.json", "deep"),
    (schema_with({"type": "money"}), "submission.schema.json", "money"),
    (schema_with({"pattern": "("}), "submission.schema.json", "regex"),
    (schema_with({"$ref": "#/$defs/none"}), "submission.schema.json", "#/$defs/none"),
    (schema_with({"$ref": "#/properties/amount"}), "submission.schema.json", "itself"),
    ({"case.json": b'{"id": "a", "id": "b"}'}, "case.json", "twice"),
    ({"case.json": b'{"id": "../up"}'}, "case.json", "folder’s name"),
    ({"case.json": b'{"tags": "pay"}'}, "case.json", "list"),
    ({"case.json": b'{"title": 7}'}, "case.json", "text"),
    ({"case.json": b'{"kind": "quiz"}'}, "case.json", "office or analysis"),
    ({"case.json": b'{"assignment": "private/explanation.md"}'}, "case.json", "no starting file"),
    ({"case.json": b'{"assignment": "../brief.eml"}'}, "case.json", "no starting file"),
    ({"second.eml": BRIEF}, "case.json", "only .eml"),
    ({"assignment.eml": None}, "case.json", "only .eml"),
    ({"private/checks.json": None}, "private/checks.json", "missing"),
    ({"private/checks.json": b"[{]"}, "private/checks.json", "JSON"),
    ({"private/checks.json": as_json([CHECKS[0] | {"field": "/verdict"}])}, "private/checks.json", "/verdict"),
    ({"records/Credit.txt": b""}, "records/credit.txt", "same name"),
    ({"Records/more.txt": b""}, "records", "same name"),
    ({"records/credit.txt.": b""}, "records/credit.txt.", "same name"),
    ({"PRIVATE/notes.txt": b""}, "private", "same name"),
    ({"records/a\tb.txt": b""}, "records/a", "control character"),
    ({"_private/notes.txt": b""}, "_private/notes.txt", "an agent would see"),
    ({"private copy/notes.txt": b""}, "private copy/notes.txt", "an agent would see"),
    ({"private.zip": b""}, "private.zip", "an agent would see"),
    ({"privat/checks.json": b""}, "privat/checks.json", "an agent would see"),
    ({"checks.json.bak": b""}, "checks.json.bak", "an agent would see"),
    ({"records/notes.txt": make_packet().private["explanation.md"]}, "records/notes.txt", "copy of private/"),
    ({"old/submission.schema.json": b"{}"}, "old/submission.schema.json", "inside a packet"),
    ({"outbox/letter.txt": b""}, "outbox/letter.txt", "starts empty"),
]


@pytest.mark.parametrize(("changes", "file", "cause"), FAULTS, ids=[f"{file} {cause}" for _, file, cause in FAULTS])
def test_a_refusal_names_the_file_and_the_cause(tmp_path, changes, file, cause):
    good = {f"good/{path}": content for path, content in by_hand().items()}
    bad = {f"bad/{path}": content for path, content in by_hand(changes).items()}
    message = refusal(zip_of(tmp_path / "all.zip", good | bad))
    assert message.startswith("all.zip/bad") and file in message and cause in message


def test_a_remote_reference_is_refused_and_never_fetched(tmp_path, llm):
    assert "fetched" in refusal(folder_of(tmp_path, by_hand(schema_with({"$ref": f"{llm.url}/amount.json"}))))
    assert not llm.requests


def test_names_that_only_resemble_a_keys_are_records(tmp_path):
    records = [
        "private-sector/rates.csv",
        "records/checks.csv",
        "records/reference-rates.json",
        "records/private/a.txt",
    ]
    (packet,) = read_packets([folder_of(tmp_path / "case-1", by_hand(dict.fromkeys(records, b"1")))])
    assert set(records) < set(packet.files)
    assert len(packet.notes) == 1 and "An agent will see case-1/records/private/a.txt" in packet.notes[0]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"records/credit.txt": b"Changed"}, "records/credit.txt: its SHA-256"),
        ({"records/credit.txt": None}, "records/credit.txt: this is missing"),
        ({"records/more.txt": b""}, "records/more.txt: manifest.json does not list"),
        ({"submission.schema.json": as_json(SCHEMA | {"required": []})}, "manifest.json: its fingerprint"),
        ({"manifest.json": b'{"files": 3}'}, "manifest.json: “files”"),
    ],
)
def test_a_manifest_is_checked(tmp_path, changes, named):
    files = {
        path: content for path, content in (dict(packet_files(make_packet())) | changes).items() if content is not None
    }
    assert named in refusal(folder_of(tmp_path, files))


def test_a_manifest_does_not_cover_the_key(tmp_path):
    files = dict(packet_files(make_packet())) | {"private/checks.json": as_json(CHECKS[:1])}
    assert files["manifest.json"] == dict(packet_files(make_packet(checks=None)))["manifest.json"]
    assert read_packets([folder_of(tmp_path, files)])[0].fingerprint == make_packet().fingerprint


@pytest.mark.parametrize("target", ["../private/checks.json", "../private", "nowhere", None])
def test_links_and_pipes_in_a_folder_are_refused(tmp_path, target):
    link = folder_of(tmp_path / "case-1", by_hand()) / "records" / "link"
    link.symlink_to(target) if target else os.mkfifo(link)
    assert "case-1/records/link: this is a link" in refusal(tmp_path)


def test_a_link_in_a_zip_is_refused(tmp_path):
    link = zipfile.ZipInfo("records/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(zip_of(tmp_path / "a.zip", by_hand()), "a") as archive:
        archive.writestr(link, "../private/checks.json")
    assert "a.zip/records/link: this is a link" in refusal(tmp_path / "a.zip")


@pytest.mark.parametrize("path", ["../up.txt", "records/../../up.txt", "/up.txt", "..\\up.txt", "C:\\up.txt"])
def test_a_path_that_leaves_a_zip_is_refused(tmp_path, path):
    assert "up.txt” leaves the packet’s folder" in refusal(zip_of(tmp_path / "a.zip", by_hand({path: b""})))


def test_zips_that_cannot_be_trusted_or_read(tmp_path):
    twice = zip_of(tmp_path / "twice.zip", by_hand({"records\\credit.txt": b"Other"}))
    assert "records/credit.txt: two files have this name" in refusal(twice)
    whole = zip_of(tmp_path / "a.zip", by_hand()).read_bytes()
    assert "inside a zip" in refusal(zip_of(tmp_path / "outer.zip", {"a.zip": whole}))
    (tmp_path / "a.zip").write_bytes(whole[:70] + b"damage" + whole[76:])
    assert "a.zip/submission.schema.json: this cannot be read" in refusal(tmp_path / "a.zip")
    (tmp_path / "a.zip").write_bytes(whole[:-30])
    assert "nor a readable zip" in refusal(tmp_path / "a.zip")
    assert "no such file" in refusal(tmp_path / "none")


def test_limits_are_checked_before_any_file_is_read(tmp_path):
    many = {f"records/{number}": b"" for number in range(limits.MAX_PACKET_FILES)}
    assert "at most 2,000 files" in refusal(zip_of(tmp_path / "many.zip", by_hand(many)))
    for size, cause in [(limits.MAX_PACKET_BYTES, "at most 250 MB"), (limits.MAX_TOTAL_BYTES, "more than 4,000 MB")]:
        with zipfile.ZipFile(zip_of(tmp_path / "bomb.zip", by_hand()), "a") as archive:
            archive.writestr("records/zeros", b"")
            archive.getinfo("records/zeros").file_size = size
        assert cause in refusal(tmp_path / "bomb.zip")


def test_a_file_that_changes_after_it_was_checked_is_refused(tmp_path):
    (packet,) = read_packets([folder_of(tmp_path, by_hand())])
    (tmp_path / "records/credit.txt").write_bytes(b"Changed")
    with pytest.raises(Refused, match="changed while"):
        packet.files["records/credit.txt"]


def test_writing_is_repeatable_and_replaces_no_other_packet(tmp_path):
    before = files_in(write_packet(make_packet(), tmp_path))
    write_packet(make_packet(files=dict(reversed(FILES.items()))), tmp_path)
    with pytest.raises(Refused, match="a different packet"):
        write_packet(make_packet(checks=None), tmp_path)
    assert files_in(tmp_path / "case-1") == before
