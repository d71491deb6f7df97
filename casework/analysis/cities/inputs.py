"""What a bundle is built from: files, and a person's choices about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from civi.errors import Refused

ROLES = {
    "id": "The request’s id",
    "opened": "When it was opened",
    "closed": "When it was closed",
    "type": "Its type",
    "unit": "Its unit, such as a ward",
    "latitude": "Latitude",
    "longitude": "Longitude",
}
DATE_ORDERS = {"mdy": "month first", "dmy": "day first"}

Progress = Callable[[str, float], None]
"""Is told the step, and the share of the work that is done. It may raise to stop the work."""


@dataclass(frozen=True)
class Inputs:
    requests: Sequence[Path]
    weather: Sequence[Path] = ()
    boundaries: Path | None = None
    census: Path | None = None
    tracts: Path | None = None


@dataclass(frozen=True)
class Choices:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Headers by role, for each file that has them. An empty header leaves the role unused."""
    families: Mapping[str, str] | None = None
    """By request type. Without it, the suggested families are used."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By a name in the unit column, the unit that it stands for."""
    timezone: str = ""
    date_order: str = ""
    """For the columns whose dates do not show their order."""
    boundary_key: str = ""
    """The property that names a boundary's unit. By default, the one that best fits the requests."""


class Unanswered(Refused):
    """The files cannot be read until a person makes the choice named `choice`."""

    def __init__(self, choice: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.choice = choice
        self.details = details
