"""The state of one import."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from civi.models import Member, Study
from civi.strata import Level

LEFT_ALONE = ("unchanged", "skipped")


@dataclass
class Batch:
    """One import: its study and options, and the counts and notes that it reports."""

    study: Study
    by: Member | None
    validated: bool
    country: str
    """The default country, as `level` is the default level, for rows that give none."""
    level: Level | None
    models: Mapping[str, str]
    """Providers' ids, by the names that files give to models."""
    options: dict[str, str]
    """Further choices, which only a stage understands."""
    tally: Counter[tuple[str, str]] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def count(self, things: str, outcome: str, number: int = 1) -> None:
        """Count what an import did. Any outcome but "added", "unchanged" and "skipped" is a kind of change."""
        if number:
            self.tally[things, outcome] += number

    def holds(self, things: str) -> bool:
        return any(counted == things for counted, _ in self.tally)

    @property
    def changes_anything(self) -> bool:
        return any(outcome not in LEFT_ALONE for _, outcome in self.tally)

    def summary(self) -> list[str]:
        outcomes: dict[str, list[str]] = {}
        for (things, outcome), number in self.tally.items():
            outcomes.setdefault(things, []).append(f"{number:,} {outcome}")
        return [f"{things.capitalize()}: {', '.join(parts)}" for things, parts in outcomes.items()]
