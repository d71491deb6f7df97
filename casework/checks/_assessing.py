"""From a checker's results to a status and a score, in the same way for every kind of case."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from casework.checks._format import format_errors
from casework.checks._json import read_json
from casework.checks._runtime import CheckerBroke, Runtime
from casework.receipts import digest_of
from civi.errors import Refused

Files = Mapping[str, bytes]
"""Contents by path. A mapping that loads them when asked may raise `Unreadable`."""


@dataclass(frozen=True)
class Result:
    """One check's outcome, with what it expected and what it found."""

    id: str
    passed: bool | None
    """None while it is open, and where the check broke."""
    required: bool = True
    type: str = ""
    field: str = ""
    expected: Any = None
    submitted: Any = None
    note: str = ""
    weight: float = 1
    credit: float | None = None
    """The share of its weight that it earns, where that is not simply all or nothing."""
    description: str = ""
    rule: str = ""
    """How far a submission may be from `expected`."""
    broke: bool = False
    table: dict[str, Any] | None = None
    """For rows: `columns`, and `rows` of `state`, `expected`, `submitted` and the `wrong` columns."""
    overruled: bool = False
    """Two reviewers overturned the checker's verdict, after a dispute."""

    @property
    def definition(self) -> list[Any]:
        """What the check asks. Reviewers' verdicts on it hold for as long as this stays the same."""
        return [self.id, self.type, self.field, self.expected, self.rule]

    @property
    def earned(self) -> float:
        return self.weight * (bool(self.passed) if self.credit is None else self.credit)


@dataclass(frozen=True)
class Assessment:
    status: str
    score: float | None = None
    results: tuple[Result, ...] = ()
    problem: str = ""

    @property
    def outcomes(self) -> list[list[Any]]:
        return [[result.id, result.required, result.passed] for result in self.results]

    def with_manual(self, verdicts: Mapping[str, bool | None], notes: Mapping[str, str] | None = None) -> "Assessment":
        """This assessment with the reviewers' verdicts on manual checks, by id.

        One that never reached its checks stays as it is.
        """
        manual = {result.id for result in self.results if result.type == "manual"}
        return self.with_rulings({name: passed for name, passed in verdicts.items() if name in manual}, notes)

    def with_rulings(self, verdicts: Mapping[str, bool | None], notes: Mapping[str, str] | None = None) -> "Assessment":
        """This assessment with reviewers' rulings. As `with_manual`, for checks of any type."""

        def ruled(one: Result) -> Result:
            passed, note = verdicts[one.id], (notes or {}).get(one.id, "")
            return replace(one, passed=passed, note=note, credit=None, broke=False, overruled=one.type != "manual")

        reviewed = {result.id for result in self.results} & verdicts.keys()
        if not reviewed or (self.problem and not any(result.broke for result in self.results)):
            return self
        return _concluded([ruled(one) if one.id in reviewed else one for one in self.results])


class Checker(ABC):
    """A case's key, ready to use. Making one raises `Refused` if the key is not valid."""

    version: ClassVar[int] = 1
    """Raise it with any change that could alter a grade, so that `civi cases regrade` finds the old ones."""
    answer_field: ClassVar[str] = ""
    """The part of a submission in which `audit` demands that every change fail a check."""

    def __init__(self, schema: dict[str, Any], private: Files) -> None:
        self.schema, self.private = schema, private

    @abstractmethod
    def unanswered(self) -> list[Result]:
        """Every check, failed."""

    @abstractmethod
    def check(self, answer: dict[str, Any], files: Files, runtime: Runtime) -> list[Result]:
        """The results for an answer whose format is valid."""

    def is_also_right(self, pointer: str, value: Any) -> bool:
        """Whether the key means to accept this in place of the reference's value, so that `audit` does not try it."""
        return False

    def reference(self) -> tuple[Any, Files]:
        """The answer and the files of a submission that passes."""
        if "reference.json" not in self.private:
            raise Refused("private/reference.json is missing.")
        paths = [path for path in self.private if path.startswith("reference/")]
        files = {path.removeprefix("reference/"): self.private[path] for path in paths}
        return read_json(self.private["reference.json"], "private/reference.json"), files


def checks_hash(key_digest: str, checker: Checker | type[Checker]) -> str:
    return digest_of([key_digest, checker.version])


def assess(
    checker: Checker | None,
    answer: Any,
    files: Files | None = None,
    *,
    handed_in: bool = True,
    manual: Mapping[str, bool | None] | None = None,
    runtime: Runtime | None = None,
) -> Assessment:
    """Grades one submission. `checker` is None for a case without a key."""
    if not handed_in:
        return Assessment("incomplete", 0.0, tuple(checker.unanswered() if checker else ()), "Nothing was handed in.")
    if checker is None:
        return Assessment("unscored", problem="This case has no key.")
    if errors := format_errors(checker.schema, answer):
        return Assessment("failed", 0.0, tuple(checker.unanswered()), "\n".join(errors))
    runtime = replace(runtime or Runtime())
    try:
        results = checker.check(answer, files or {}, runtime)
        if not any(result.broke for result in results):
            runtime.seconds_left()
    except CheckerBroke as error:
        return Assessment("unscored", problem=str(error))
    return _concluded(results).with_manual(manual or {})


def _concluded(results: list[Result]) -> Assessment:
    if broken := [f"The check “{result.id}” gave no verdict. {result.note}" for result in results if result.broke]:
        return Assessment("unscored", None, tuple(results), "\n".join(broken))
    required = {result.passed for result in results if result.required}
    if False not in required and None in required:
        return Assessment("awaiting_review", None, tuple(results))
    decided = [result for result in results if result.passed is not None]
    score = sum(result.earned for result in decided) / sum(result.weight for result in decided)
    return Assessment("failed" if False in required else "passed", round(score, 12), tuple(results))
