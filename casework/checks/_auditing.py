"""Checks on the checks: whether a key passes what is right and fails what is wrong."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from casework.checks import _changes
from casework.checks._assessing import Checker, Result, assess
from casework.checks._definitions import Check
from casework.checks._fields import FIELD_CHECKS, listed
from casework.checks._format import format_errors
from casework.checks._giveaways import giveaways
from casework.checks._office import OfficeChecker
from casework.checks._runtime import CheckerBroke, Runtime
from casework.checks._samples import first_value_submission, list_everything_submission
from casework.checks.pointers import parts_of
from civi.errors import Refused

_MOST_FAULTS = 10
_REFERENCE = "The reference passes"


@dataclass(frozen=True)
class Finding:
    title: str
    passed: bool
    detail: str = ""


@dataclass(frozen=True)
class Audit:
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...] = ()

    @property
    def sound(self) -> bool:
        return all(finding.passed for finding in self.findings)


def audit(checker: Checker, brief: str = "", runtime: Runtime | None = None) -> Audit:
    """Tries the key on the reference, on submissions that take no work, and on small changes to the reference."""
    try:
        trials = _Trials(checker, runtime or Runtime())
    except Refused as error:
        return Audit((Finding(_REFERENCE, False, str(error)),))
    schema = checker.schema
    findings = [
        _finding(_REFERENCE, trials.reference_faults()),
        _finding("An empty submission fails", trials.floor_faults({})),
        _finding("The schema’s first values fail", trials.floor_faults(first_value_submission(schema))),
        _finding("Listing everything fails", trials.floor_faults(list_everything_submission(schema))),
    ]
    if findings[0].passed:
        findings.append(_finding("Changing any one answer fails a check", trials.unnoticed_changes()))
        findings.append(_finding("Equivalent forms pass", trials.refused_forms()))
    return Audit(tuple(findings), tuple(dict.fromkeys(trials.warnings + giveaways(schema, trials.checks, brief))))


def _finding(title: str, faults: Iterator[str]) -> Finding:
    found = [fault for _, fault in zip(range(_MOST_FAULTS), faults, strict=False)]
    return Finding(title, not found, " ".join(dict.fromkeys(found)))


class _Trials:
    def __init__(self, checker: Checker, runtime: Runtime) -> None:
        self._checker, self._schema, self._runtime = checker, checker.schema, runtime
        self._answer, self._files = checker.reference()
        self.checks: list[Check] = checker.checks if isinstance(checker, OfficeChecker) else []
        self.warnings: list[str] = []

    def reference_faults(self) -> Iterator[str]:
        assessment = assess(self._checker, self._answer, self._files, runtime=self._runtime)
        if assessment.problem:
            yield " ".join(assessment.problem.splitlines())
            return
        for result in assessment.results:
            if result.passed is False:
                differs = f"It expects {listed([result.expected])}, and the reference has {listed([result.submitted])}."
                yield f"“{result.id}” fails. {result.note or differs}"

    def floor_faults(self, answer: dict[str, Any]) -> Iterator[str]:
        assessment = assess(self._checker, answer, runtime=self._runtime)
        if assessment.status == "passed":
            yield f"This passes, with no file handed in: {listed([answer])}."
        elif assessment.status == "unscored":
            yield f"It would be unscored, and so leave the pass rate. {assessment.problem}"
        elif assessment.status == "awaiting_review":
            self.warnings.append("Only a manual check stops a submission that takes no work.")

    def unnoticed_changes(self) -> Iterator[str]:
        for check in self.checks:
            if _changes.accepts_every_choice(self._schema, check):
                yield f"“{check.id}” accepts every choice of {check.field}."
        for pointer, value in _changes.answers_in(self._answer):
            if not pointer.startswith(self._checker.answer_field) or _changes.is_excused(self.checks, pointer):
                continue
            named = any(_changes.covers(check, pointer) for check in self.checks)
            for way in _changes.wrong_values(self._schema, self.checks, pointer, value):
                wrong = (one for one in way if not self._checker.is_also_right(pointer, one))
                trial = next(((one, found) for one in wrong if (found := self._with(pointer, one))), None)
                if trial is None or (result := self._first_objection(trial[1])) is True:
                    continue
                if result:
                    yield f"With {pointer} as {listed([trial[0]])}, “{result.id}” gives no verdict. {result.note}"
                elif not named and _changes.is_prose(self._schema, pointer, value):
                    self.warnings.append(f"No check reads the free text at {pointer}.")
                else:
                    yield f"No check fails when {pointer} is {listed([trial[0]])}, not {listed([value])}."
                break
        if not any(check.type == "script" or (check.type == "manual" and not check.path) for check in self.checks):
            unread = self._files.keys() - {check.path for check in self.checks}
            self.warnings += [f"No check reads outbox/{path}." for path in sorted(unread)]

    def refused_forms(self) -> Iterator[str]:
        for pointer, value in _changes.equivalent_values(self.checks, self._answer):
            for result in self._objections(answer) if (answer := self._with(pointer, value)) else ():
                yield f"“{result.id}” does not pass {listed([value])} at {pointer}."

    def _with(self, pointer: str, value: Any) -> Any:
        """The reference with this value, or None if the schema rules that out."""
        answer = _changes.replaced(self._answer, parts_of(pointer), value)
        return None if format_errors(self._schema, answer) else answer

    def _first_objection(self, answer: Any) -> Result | bool:
        """True if a check fails, and otherwise the result of one that broke, if any."""
        result = next(self._objections(answer), None)
        return result if result and result.broke else bool(result)

    def _objections(self, answer: Any) -> Iterator[Result]:
        """The checks that fail or break. Scripts come last, being slow, and no change here bears on a file's check."""
        groups = [[check for check in self.checks if check.type in types] for types in (FIELD_CHECKS, ["script"])]
        for checker in map(self._only, groups) if self.checks else [self._checker]:
            try:
                results = checker.check(answer, self._files, replace(self._runtime))
            except CheckerBroke as error:
                results = [Result("the checker", None, broke=True, note=str(error))]
            yield from (result for result in results if result.passed is False or result.broke)

    def _only(self, checks: list[Check]) -> Checker:
        checker = copy.copy(self._checker)
        vars(checker).update(checks=checks)
        return checker
