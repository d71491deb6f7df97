import json
from dataclasses import replace

import pytest

from casework.analysis.tasks.contracts import Contract
from casework.analysis.tasks.scoring import scorer_of
from casework.models import Case
from casework.packets.reading import read_packets
from casework.packets.releases import find_case_release, freeze_case_release, select_for_release
from casework.packets.stored import packet_of
from casework.packets.storing import add_packets
from casework.packets.writing import write_packet
from civi.errors import Refused
from civi.models import Blob
from tests.casework.factories import CHECKS, FILES, SCHEMA, add_case, make_packet, release_cases
from tests.factories import make_study

pytestmark = pytest.mark.django_db

ANALYSIS = {
    "kind": "analysis",
    "checks": None,
    "files": {"manifest.json": b"{}", "policy/need.md": b"Reports are not need."},
    "private": {
        "facts.json": b'{"city": "Orlavia"}',
        "scorer.json": json.dumps(scorer_of(Contract("Orlavia", "count_in_scope", "count", {}, {"value": 7}))).encode(),
        "names.json": b'{"unit_kind": "ward", "units": {}, "families": []}',
    },
    "details": {"question": "How many?", "scope": {"unit": "3"}},
}


@pytest.fixture
def study():
    return make_study()


def add(study, *packets, validated=False):
    return add_packets(study=study, packets=packets, by=None, validated=validated)


@pytest.mark.parametrize("fields", [{"tags": ("b", "a"), "function": "Pay"}, {"checks": None}, ANALYSIS])
def test_a_packet_is_the_same_after_writing_reading_and_storing(study, tmp_path, fields):
    packet = make_packet(**fields)
    (read,) = read_packets([write_packet(packet, tmp_path)])
    case = Case.objects.get(pk=add_case(study, read).pk)
    assert read == packet == packet_of(case, with_key=True)
    assert case.fingerprint == packet.fingerprint
    assert not packet_of(case, with_key=False).private
    assert (case.key.facts if packet.private else {}) == packet.facts


@pytest.mark.parametrize(
    ("fields", "change", "same_office"),
    [
        ({"checks": CHECKS[:1]}, "changed the key", True),
        ({"checks": None}, "removed the key", True),
        ({"title": "Paving"}, "changed the title", True),
        ({"tags": ("public",)}, "changed the tags", True),
        ({"files": FILES | {"records/credit.txt": b"None."}}, "changed records/credit.txt", False),
        ({"files": FILES | {"more.txt": b""}}, "added more.txt", False),
        ({"schema": SCHEMA | {"required": []}}, "changed the schema", False),
        ({"details": {"note": "Hurry."}}, "changed the brief", False),
    ],
)
def test_any_change_is_a_new_revision(study, fields, change, same_office):
    first = add_case(study)
    (second,) = add(study, make_packet(**fields))
    assert (second.outcome, second.case.revision, second.changes) == ("revised", 2, (change,))
    assert (second.case.fingerprint == first.fingerprint) == same_office
    assert not second.case.validated_elsewhere


def test_an_unchanged_packet_adds_nothing_but_may_be_labelled(study):
    add(study, make_packet(), make_packet())
    events = study.events.count()
    assert [one.outcome for one in add(study, make_packet())] == ["unchanged"]
    assert study.events.count() == events
    add(study, make_packet(), validated=True)
    assert list(study.cases.values_list("revision", "validated_elsewhere")) == [(1, True)]


def test_going_back_to_an_earlier_packet_is_a_new_revision(study):
    assert [add_case(study, title=title).revision for title in "aba"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (make_packet("two", files={"../brief.eml": b""}), "leaves the packet’s folder"),
        (make_packet("one", title="Another"), "Two different packets"),
        (make_packet("ONE"), "Two different packets"),
        (make_packet("../two"), "must do as a folder’s name"),
        (make_packet("two", checks=None, files=FILES | {"private/notes.txt": b"1250"}), "an agent would see it"),
    ],
)
def test_one_bad_packet_stores_nothing(study, other, cause):
    with pytest.raises(Refused, match=cause):
        add(study, make_packet("one"), other)
    assert not Case.objects.exists()
    assert not Blob.objects.exists()


def test_many_packets_take_as_few_queries_as_one(study, django_assert_max_num_queries):
    packet = make_packet()
    with django_assert_max_num_queries(20):
        add(study, *(replace(packet, code=f"case-{number}") for number in range(40)))
    assert Blob.objects.count() == 6


def test_a_release_takes_the_latest_revisions_that_are_labelled(study):
    add_case(study, code="kept")
    kept = add_case(study, code="kept", title="Mended")
    add_case(study, code="changed")
    add_case(study, code="changed", title="Not labelled", validated=False)
    release = freeze_case_release(study=study, name=" v1 ", by=None)
    assert list(release.cases.all()) == [kept]
    assert find_case_release(study, None) == find_case_release(study, "v1") == release
    (explanation,) = select_for_release(study).explanations()
    assert explanation.startswith("Left out 1 case whose latest") and explanation.endswith(": changed.")
    with pytest.raises(Refused, match="already a release"):
        freeze_case_release(study=study, name="v1", by=None)
    with pytest.raises(Refused, match="The releases are “v1”"):
        find_case_release(study, "v2")


def test_a_release_needs_a_labelled_case(study):
    add_case(study, validated=False)
    with pytest.raises(Refused, match=r"case-1.*--validated"):
        freeze_case_release(study=study, name="v1", by=None)


def test_a_releases_hash_follows_its_content_alone():
    one, two, other_key = make_packet("one"), make_packet("two"), make_packet("two", checks=CHECKS[:1])
    first, same, other = (release_cases(make_study(), p) for p in ([one, two], [two, one], [one, other_key]))
    assert first.content_hash == same.content_hash != other.content_hash
