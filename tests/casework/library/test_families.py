"""What holds for every family of the library."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from email import message_from_bytes, policy
from functools import cache
from statistics import median

import pytest

from casework.checks import Runtime
from casework.documents import read_document
from casework.office.library.building import DEFAULT_VARIANTS, build_library, choose_variants, family_names, find_family
from casework.office.library.fields import object_of
from casework.packets.auditing import audit_packet
from casework.packets.validating import validate_packet
from casework.packets.writing import packet_files

every_family = pytest.mark.parametrize("name", family_names())


@cache
def default_cases(name):
    return list(build_library([name]))


def answer_of(packet):
    return json.loads(packet.private["reference.json"])


def assert_sound(packet):
    validate_packet(packet)
    found = audit_packet(packet, Runtime())
    assert found.sound, [finding for finding in found.findings if not finding.passed]
    assert not found.warnings


def assert_twins(first, second):
    assert list(first.files) == list(second.files)
    differing = [path for path in first.files if first.files[path] != second.files[path]]
    assert len(differing) == 1, differing
    assert differing != ["assignment.eml"]
    assert answer_of(first) != answer_of(second)
    public = ("title", "function", "family", "tags", "details", "schema")
    assert [getattr(first, part) for part in public] == [getattr(second, part) for part in public]


@every_family
def test_the_default_cases_are_sound_twins_in_whole_offices(name):
    cases = default_cases(name)
    for first, second in zip(cases[::2], cases[1::2], strict=True):
        assert_twins(first, second)
    for packet in cases:
        assert_sound(packet)
        assert {path.rpartition(".")[2] for path in packet.files} >= {"eml", "pdf", "docx", "xlsx"}
        emails = [content for path, content in packet.files.items() if path.endswith(".eml")]
        assert any(list(message_from_bytes(one, policy=policy.default).iter_attachments()) for one in emails)
        assert not set(packet.files.values()) & set(packet.private.values())
        public = b"".join(content for _, content in packet_files(replace(packet, private={})))
        assert b"Rules in play" not in public
        assert not any(other.code.encode() in public for other in cases if other != packet)
        assert (packet.title, packet.tags, packet.schema) == (cases[0].title, cases[0].tags, cases[0].schema)
    assert median(len(packet.files) for packet in cases) >= 15


@every_family
def test_the_default_variants_differ_in_their_rules_and_their_decision(name):
    decision = find_family(name).decision
    assert len({json.dumps(answer_of(packet)[decision]) for packet in default_cases(name)}) > 1
    rules = [packet.private["explanation.md"].split(b"Rules in play:")[-1] for packet in default_cases(name)]
    assert len({text.partition(b"Its twin")[0] for text in rules[::2]}) > 1


@pytest.mark.integration
@every_family
def test_the_rules_and_every_rate_that_the_solution_uses_are_in_the_packet_and_not_on_the_web(name):
    packet = default_cases(name)[0]
    texts = {path: read_document(path, content).text for path, content in packet.files.items()}
    [guide] = [path for path, text in texts.items() if path.endswith(".pdf") and "simplifies" in text]
    assert re.search(r"CFR|U\.?S\.?C|FAR|Handbook", texts[guide])
    records = " ".join(texts.values())
    assert not re.search(r"https?://|www\.", records)
    rates = set(re.findall(r"(\d+(?:\.\d+)?)%", packet.private["explanation.md"].decode())) - {"100"}
    assert rates <= set(re.findall(r"\d+(?:\.\d+)?", records))


def test_another_process_time_zone_and_day_give_the_same_bytes():
    program = (
        "import time; now = time.time; time.time = lambda: now() + 40_000_000\n"
        "from casework.office.library.building import build_library\n"
        "for packet in build_library(variants=1): print(packet.code, packet.fingerprint, packet.key_digest)"
    )
    environment = os.environ | {"TZ": "Pacific/Kiritimati", "PYTHONHASHSEED": "7"}
    built = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    firsts = [default_cases(name)[0] for name in family_names()]
    assert built.stdout.splitlines() == [f"{one.code} {one.fingerprint} {one.key_digest}" for one in firsts]


def test_abbreviations_in_the_form_are_in_capitals():
    fields = object_of(find_family("disability").fields)["properties"]
    assert [fields[name]["title"] for name in ("aime", "family_maximum")] == ["AIME", "Family maximum"]


def test_the_default_library_is_as_large_as_civicarena():
    assert len(family_names()) >= 12
    assert len(choose_variants()) >= 41


def test_ids_from_other_seeds_do_not_collide():
    codes = [variant.code for seed in range(200) for variant in choose_variants(seed=str(seed))]
    assert len(set(codes)) == 200 * DEFAULT_VARIANTS * len(family_names())


@pytest.mark.integration
@every_family
@pytest.mark.parametrize("seed", range(1, 4))
def test_every_situation_gives_sound_twins_from_other_seeds(name, seed):
    cases = list(build_library([name], 4 * len(find_family(name).situations), str(seed)))
    for first, second in zip(cases[::2], cases[1::2], strict=True):
        assert_twins(first, second)
        assert_sound(first)
        assert_sound(second)
    assert len({packet.fingerprint for packet in cases}) == len(cases)
    decision = find_family(name).decision
    assert answer_of(cases[0])[decision] != answer_of(cases[1])[decision]
