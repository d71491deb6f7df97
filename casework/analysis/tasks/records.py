"""A task as its three records, and as a packet. Nothing here uses Django."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from casework.analysis.cities.bundle import Bundle
from casework.analysis.tasks._references import explanation_of, reference_of
from casework.analysis.tasks.contracts import FRAMINGS, Contract
from casework.analysis.tasks.schema import SCHEMA
from casework.analysis.tasks.scoring import NAMES, SCORER, scorer_of
from casework.analysis.tasks.wording import question_of, scope_of
from casework.packet_format.packet import Files, Packet, json_bytes
from casework.receipts import digest_of
from civi.text import counted

REFERENCE = "reference.json"


class City:
    """What the tasks of one city share."""

    def __init__(self, bundle: Bundle, units: dict[str, str]) -> None:
        self.files = Files(bundle.files)
        self.names = {"city": bundle.manifest["city"], "unit_kind": bundle.manifest["unit_kind"], "units": units}


@dataclass(frozen=True)
class Task:
    city: City
    contract: Contract
    framing: str

    @cached_property
    def question(self) -> str:
        return question_of(self.contract, self.framing, self.city.names)

    @cached_property
    def id(self) -> str:
        """An id made from the question alone, so it tells nothing that the question does not."""
        return f"task-{digest_of(self.question)[:12]}"

    @cached_property
    def cluster(self) -> str:
        """The contract's id, which its framings share. No target goes into it."""
        return f"contract-{digest_of(['contract', question_of(self.contract, FRAMINGS[0], self.city.names)])[:12]}"

    @cached_property
    def packet(self) -> Packet:
        contract, names = self.contract, self.city.names
        scope = scope_of(contract, names)
        facts = {"city": contract.city, "capability": contract.capability, "framing": self.framing}
        facts |= {name: getattr(contract, name) for name in ("outcome", "difficulty", "operation", "constraints")}
        key = {SCORER: scorer_of(contract), NAMES: names, REFERENCE: reference_of(contract, names), "facts.json": facts}
        private = {path: json_bytes(value) for path, value in key.items()}
        return Packet(
            code=self.id,
            kind="analysis",
            title=f"{scope['service'].capitalize()} in {scope['place']}: {scope['period']}"[:300],
            family=self.cluster,
            details={"question": self.question, "scope": scope},
            schema=SCHEMA,
            files=self.city.files,
            private=private | {"explanation.md": explanation_of(contract, names).encode()},
        )

    @property
    def public(self) -> dict[str, Any]:
        return _public(self.packet)

    @property
    def truth(self) -> dict[str, Any]:
        return _truth(self.packet)

    @property
    def internal(self) -> dict[str, Any]:
        return _internal(self.packet)


def _public(packet: Packet) -> dict[str, Any]:
    return {"id": packet.code, **packet.details, "schema": packet.schema, "files": list(packet.files)}


def _truth(packet: Packet) -> dict[str, Any]:
    scorer, reference = (json.loads(packet.private.get(path, b"null")) for path in (SCORER, REFERENCE))
    return {"id": packet.code, "contract": packet.family, "scorer": scorer, "reference": reference}


def _internal(packet: Packet) -> dict[str, Any]:
    return {"id": packet.code, **packet.facts}


def record_files(packets: Sequence[Packet]) -> Iterator[tuple[str, list[bytes]]]:
    """The name and the lines of each of the three files."""
    for name, record in {"public": _public, "truth": _truth, "internal": _internal}.items():
        yield f"{name}.jsonl", [f"{json.dumps(record(packet))}\n".encode() for packet in packets]


def summary_of(contracts: Sequence[str], references: Iterable[dict[str, Any]]) -> str:
    """`contracts` has each task's contract id."""
    answers = {json.dumps(reference.get("structured_result"), sort_keys=True) for reference in references}
    tasks, distinct = counted(len(contracts), "task"), counted(len(answers), "distinct answer")
    return f"{tasks}, {counted(len(set(contracts)), 'contract')}, {distinct}"
