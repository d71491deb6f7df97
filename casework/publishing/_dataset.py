"""A release's cases as tables and files. Only the columns that are named here are published."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from django.utils.text import slugify

from casework.analysis.cities.bundle import MANIFEST
from casework.models import Case, CaseRelease
from casework.packet_format.packet import PRIVATE, Files, Packet
from casework.packets.labels import require_keys
from casework.packets.stored import packet_of
from casework.packets.writing import packet_files
from casework.receipts import digest_of
from civi.models import Member
from civi.publishing.markdown import plain
from civi.publishing.publishers import Column, Dataset, Table
from civi.tables.zips import Entry
from civi.text import counted

CITY_SOURCES = (
    "Service requests and boundaries are their cities’ open data. Any weather is from NOAA’s Global Historical "
    "Climatology Network (GHCN-Daily), and any population from the US Census Bureau’s American Community Survey, "
    "unless the authors credit another source. Each stays under its publisher’s terms."
)
_FIRST = [Column("id", "The case’s id."), Column("title", "Its title.")]
_SCHEMA = Column("schema", "The JSON Schema of a submission, as JSON.")
_KEY = Column("key", "The folder with its key, if that is here. Never show it to an agent.")
_OFFICE = [
    *_FIRST,
    Column("function", "The function of government."),
    Column("family", "Cases of one family are alike. Cluster intervals by it."),
    Column("tags", "The authors’ tags.", is_list=True),
    Column("folder", "Its packet."),
    Column("assignment", "The path of its brief within that folder."),
    Column("files", "The paths of all its starting files within that folder.", is_list=True),
    *(_SCHEMA, _KEY),
]
_ANALYSIS = [
    *_FIRST,
    Column("question", "What is asked."),
    Column("scope", "The place, period and service as asked, as JSON."),
    Column("folder", "Its city’s bundle, which all the city’s tasks share."),
    *(_SCHEMA, _KEY),
]
_ANSWERS = {
    "none": "No key is here: no check, reference or explanation.",
    "public": "A key (checks, reference and explanation) is here only if the authors marked its case as disclosed.",
    "all": "Every case that has a key (checks, reference and explanation) has it here.",
}


def dataset(release: CaseRelease, codes: Collection[str], *, answers: str, by: Member | None) -> Dataset:
    disclosed = set(release.study.disclosures.values_list("code", flat=True))
    with_keys = {"none": set(), "public": disclosed, "all": set(codes)}[answers].intersection(codes)
    require_keys(by, with_keys)
    cases = [case for case in release.cases.order_by("code") if case.code in codes]
    packets = [packet_of(case, with_key=case.code in with_keys) for case in cases]
    offices, tasks = ([one for one in packets if one.kind == kind] for kind in (Case.Kind.OFFICE, Case.Kind.ANALYSIS))
    bundles = {task.code: digest_of(Files(task.files).hashes)[:8] for task in tasks}
    cities = {bundles[task.code]: task for task in tasks}
    names = {digest: _city_name(task) for digest, task in cities.items()}
    folders = {digest: f"cities/{slugify(name)[:60] or 'city'}-{digest}" for digest, name in names.items()}
    reviewed = set(release.items.filter(reviewed_here=True).values_list("case__code", flat=True)).intersection(codes)
    sizes = {"office assignment": len(offices), "data analysis task": len(tasks)}
    keys = sum(bool(packet.private) for packet in packets)

    def files() -> Iterator[Entry]:
        for packet in offices:
            yield from ((f"office/{packet.code}/{path}", [content]) for path, content in packet_files(packet))
        for digest, task in cities.items():
            yield from ((f"{folders[digest]}/{path}", [task.files[path]]) for path in task.files)
        for task in tasks:
            yield from ((f"analysis/{task.code}/{PRIVATE}{path}", [task.private[path]]) for path in task.private)

    return Dataset(
        summary=f"{' and '.join(counted(size, noun) for noun, size in sizes.items() if size)} for AI agents in "
        "government work. Each has files and a brief, and ends in a submission that private checks grade. "
        "They are independent of CivicArena’s and CivicBench’s, and scores do not compare with theirs.",
        tables=[
            Table("office", _OFFICE, [_row(packet, f"office/{packet.code}") for packet in offices]),
            Table("analysis", _ANALYSIS, [_row(task, folders[bundles[task.code]]) for task in tasks]),
        ],
        contents=[
            f"Accepted by two of the study’s validators: {len(reviewed):,} of {len(packets):,}."
            + " The others are labelled as not reviewed here." * (len(reviewed) < len(packets)),
            "`office/` has a packet for each assignment, which `civi cases add` reads." * bool(offices),
            "`cities/` has each city’s bundle once. Its `schema.json` explains its columns. Which tasks share a "
            "contract is not stated, since those share an answer." * bool(tasks),
        ],
        answers=[
            f"{_ANSWERS[answers]} With a key: {keys:,} of {counted(len(packets), 'case')}.",
            "The authors can grade submissions to the others with `civi cases grade`." * (keys < len(packets)),
            "A task’s key also answers the other wordings of that task." * any(task.private for task in tasks),
        ],
        sources=[
            f"Cities: {', '.join(map(plain, sorted(set(names.values()))))}. Each bundle’s `{MANIFEST}` names the files "
            f"that it was built from, with their hashes. {'' if release.study.is_demo else CITY_SOURCES}".strip()
        ]
        * bool(tasks),
        files=files(),
    )


def _city_name(task: Packet) -> str:
    """A packet that was written by hand may have other files than a bundle's."""
    with suppress(KeyError, TypeError, ValueError):
        return str(json.loads(task.files[MANIFEST])["city"])
    return "City"


def _row(packet: Packet, folder: str) -> dict[str, Any]:
    return {
        "id": packet.code,
        **{name: getattr(packet, name) or None for name in ("title", "function", "family", "assignment")},
        "tags": list(packet.tags),
        "folder": folder,
        "files": list(packet.files),
        "question": str(packet.details.get("question", "")),
        "scope": json.dumps(packet.details.get("scope"), ensure_ascii=False, sort_keys=True),
        "schema": packet.schema_json,
        "key": f"{packet.kind}/{packet.code}/{PRIVATE}".rstrip("/") if packet.private else None,
    }
