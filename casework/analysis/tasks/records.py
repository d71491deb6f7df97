"""A task as its three records, and as a packet. Nothing here uses Django."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from casework.analysis.cities.bundle import Bundle
from casework.analysis.tasks._references import explanation_of, reference_of
from casework.analysis.tasks.contracts import FRAMINGS, Contract
from casework.analysis.tasks.schema import SCHEMA
from casework.analysis.tasks.scoring import NAMES, SCORER, scorer_of
from casework.analysis.tasks.wording import question_of, scope_of
from casework.packets.packet import Files, Packet, json_bytes
from casework.receipts import digest_of
from civi.text import counted

RECORDS = ("public", "truth", "internal")


class City:
    """What the tasks of one city share."""

    def __init__(self, bundle: Bundle, units: dict[str, str]) -> None:
        manifest = bundle.manifest
        self.files = Files(bundle.files)
        self.names = {"unit_kind": manifest["unit_kind"], "units": units, "families": sorted(manifest["families"])}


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
        """From the question alone, so it tells nothing that the question does not."""
        return f"task-{digest_of(self.question)[:12]}"

    @cached_property
    def cluster(self) -> str:
        """The contract's id, which its framings share. No target goes into it."""
        return f"contract-{digest_of(['contract', question_of(self.contract, FRAMINGS[0], self.city.names)])[:12]}"

    @property
    def public(self) -> dict[str, Any]:
        return {"id": self.id, **self._details, "schema": SCHEMA, "files": list(self.city.files)}

    @property
    def truth(self) -> dict[str, Any]:
        scorer, reference = scorer_of(self.contract), reference_of(self.contract, self.city.names)
        return {"id": self.id, "contract": self.cluster, "scorer": scorer, "reference": reference}

    @property
    def internal(self) -> dict[str, Any]:
        return {"id": self.id, **self._facts}

    @cached_property
    def packet(self) -> Packet:
        details, truth = self._details, self.truth
        private = {
            SCORER: truth["scorer"],
            NAMES: self.city.names,
            "reference.json": truth["reference"],
            "facts.json": self._facts,
        }
        return Packet(
            code=self.id,
            kind="analysis",
            title="“{service}” in {place}: {period}".format_map(details["scope"])[:300],
            family=self.cluster,
            details=details,
            schema=SCHEMA,
            files=self.city.files,
            private={path: json_bytes(value) for path, value in private.items()}
            | {"explanation.md": explanation_of(self.contract, self.city.names).encode()},
        )

    @property
    def _details(self) -> dict[str, Any]:
        return {"question": self.question, "scope": scope_of(self.contract, self.city.names)}

    @property
    def _facts(self) -> dict[str, Any]:
        facts = {"city": self.contract.city, "capability": self.contract.capability, "framing": self.framing}
        return facts | {
            name: getattr(self.contract, name) for name in ("outcome", "difficulty", "operation", "constraints")
        }


def record_lines(tasks: Sequence[Task], record: str) -> Iterator[bytes]:
    """One of `RECORDS`, as JSON Lines."""
    return (f"{json.dumps(getattr(task, record))}\n".encode() for task in tasks)


def summary_of(tasks: Sequence[Task]) -> str:
    contracts, answers = {task.cluster for task in tasks}, {json.dumps(task.contract.result) for task in tasks}
    numbers = counted(len(tasks), "task"), counted(len(contracts), "contract"), counted(len(answers), "distinct answer")
    return "{} from {}, with {}".format(*numbers)
