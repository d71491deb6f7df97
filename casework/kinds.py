"""What each kind of case supplies. Its submission schema is each case's own. Nothing here uses Django.

Code is named by its dotted path and imported when first used, so the agent loop never imports a checker.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casework.checks import Checker


@dataclass(frozen=True)
class Kind:
    name: str
    checker: str
    """A subclass of `casework.checks.Checker`, as module:name."""
    review_criteria: Mapping[str, str]
    """What an expert reviewer must affirm of a case, by a short name."""
    tools: str = ""
    """A subclass of `casework.running.environment.Environment`, as module:name."""

    @property
    def checker_class(self) -> "type[Checker]":
        return resolve_name(self.checker)

    def make_checker(self, schema: dict[str, Any], private: Mapping[str, bytes]) -> "Checker":
        """The kind's checker for a key. Raises `Refused`, with the file and the cause, if the key is not valid."""
        return self.checker_class(schema, private)


_OFFICE = Kind(
    name="office",
    checker="casework.checks:OfficeChecker",
    tools="casework.office.environment:OfficeEnvironment",
    review_criteria={
        "solvable": "It can be solved from the records alone.",
        "one_answer": "It has one defensible answer.",
        "fair_checks": "Its checks are fair and complete.",
        "realistic": "It is true to the job.",
    },
)

_ANALYSIS = Kind(
    name="analysis",
    checker="casework.analysis.tasks.scoring:AnalysisChecker",
    tools="casework.analysis.tools.environment:AnalysisEnvironment",
    review_criteria={
        "solvable": "The files are enough to answer it, or to see why they cannot.",
        "one_answer": "It defines what it asks for, so that one answer follows.",
        "fair_checks": "Its outcome, claim type and tolerance are fair.",
        "realistic": "A city analyst could be asked it.",
    },
)

KINDS = {kind.name: kind for kind in [_OFFICE, _ANALYSIS]}
