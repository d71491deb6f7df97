"""What importing an upload would do, or did, as its page shows it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from civi.errors import Refused
from civi.files.batches import LEFT_ALONE, Batch
from civi.files.contents import Contents
from civi.files.problems import MAX_PROBLEMS, messages_of


@dataclass
class Outcome:
    options: dict[str, Any]
    working: str = ""
    """Either preview or import, while that is under way."""
    imported: bool = False
    changes_anything: bool = False
    files: list[dict[str, Any]] = field(default_factory=list)
    """The fields of each `File`, and whether it is `faulty`."""
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """By kind of thing: added, changed, unchanged and skipped."""
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    outdated: bool = False
    """The import would have done something other than its preview said, so this is a new preview instead."""

    @property
    def may_have_more_refusals(self) -> bool:
        return len(self.refusals) >= MAX_PROBLEMS

    @property
    def asks_for_a_place(self) -> bool:
        return any("country" in refusal for refusal in self.refusals)

    @property
    def left_out(self) -> list[str]:
        return [file["name"] for file in self.files if file["left_out"]]

    @property
    def faulty_among_sound(self) -> list[str]:
        """The files with problems, if leaving them out would leave others."""
        faulty = [file["name"] for file in self.files if file.get("faulty")]
        return faulty if len(faulty) + len(self.left_out) < len(self.files) else []

    @classmethod
    def of_batch(cls, batch: Batch, contents: Contents, options: dict[str, Any], *, imported: bool) -> "Outcome":
        counts: dict[str, dict[str, int]] = {}
        changes = []
        for (things, outcome), number in batch.tally.items():
            column = outcome if outcome in ("added", *LEFT_ALONE) else "changed"
            counts.setdefault(things, dict.fromkeys(["added", "changed", *LEFT_ALONE], 0))[column] += number
            if column != outcome:
                changes.append(f"{things.capitalize()}: {number:,} {outcome}.")
        files = [asdict(file) for file in contents.files]
        return cls(options, "", imported, batch.changes_anything, files, counts, changes + batch.notes)

    @classmethod
    def of_refusal(cls, refusal: Refused, contents: Contents, options: dict[str, Any]) -> "Outcome":
        """A problem begins with the name of its file. One that could not be read holds nothing."""
        refusals = messages_of(refusal)
        files = [
            asdict(file) | {"faulty": not file.left_out and (not file.holds or _is_blamed(file.name, refusals))}
            for file in contents.files
        ]
        return cls(options, files=files, refusals=refusals)


def _is_blamed(name: str, refusals: list[str]) -> bool:
    return any(refusal.startswith((f"{name},", f"{name}:", f"{name} ", f"{name}/")) for refusal in refusals)
