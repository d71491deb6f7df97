"""What changed between two releases."""

from collections import Counter
from dataclasses import dataclass

from validation.models import Release

KINDS = ("Removed", "Revised", "Added")


@dataclass(frozen=True)
class Comparison:
    changes: list[tuple[str, int]]
    """The kind of change, and the question: the earlier release's if it was removed."""
    unchanged: int

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(kind for kind, _ in self.changes)
        return {kind: found[kind] for kind in KINDS} | {"Unchanged": self.unchanged}


def compare(earlier: Release, later: Release) -> Comparison:
    before, after = _by_identity(earlier), _by_identity(later)
    removed = [("Removed", pk) for key, pk in before.items() if key not in after]
    revised = [("Revised", pk) for key, pk in after.items() if before.get(key, pk) != pk]
    added = [("Added", pk) for key, pk in after.items() if key not in before]
    return Comparison(removed + revised + added, len(after) - len(revised) - len(added))


def _by_identity(release: Release) -> dict[tuple[int, str], int]:
    rows = release.questions.order_by("pk").values_list("jurisdiction", "code", "pk")
    return {(jurisdiction, code): pk for jurisdiction, code, pk in rows}
