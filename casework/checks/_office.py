"""The checker of office cases: checks.json, applied to a submission."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from casework.checks._assessing import Checker, Files, Result
from casework.checks._definitions import Check, read_checks
from casework.checks._documents import Document, Unreadable, read_document
from casework.checks._fields import FIELD_CHECKS, listed
from casework.checks._runtime import CheckerBroke, Runtime
from casework.checks._scripts import run_script
from casework.checks.pointers import value_at


class OfficeChecker(Checker):
    def __init__(self, schema: dict[str, Any], private: Files) -> None:
        super().__init__(schema, private)
        self.checks = read_checks(schema, private)

    def unanswered(self) -> list[Result]:
        return list(map(_unanswered, self.checks))

    def check(self, answer: dict[str, Any], files: Files, runtime: Runtime) -> list[Result]:
        documents: dict[str, Document | str] = {}
        results = []
        for check in self.checks:
            try:
                found = self._apply(check, answer, files, documents, runtime)
            except CheckerBroke as error:
                found = {"passed": None, "broke": True, "note": str(error)}
            if check.field is not None:
                with suppress(LookupError):
                    found["submitted"] = value_at(answer, check.field)
            results.append(replace(_unanswered(check), **found))
        return results

    def _apply(
        self, check: Check, answer: Any, files: Files, documents: dict[str, Document | str], runtime: Runtime
    ) -> dict[str, Any]:
        runtime.seconds_left()
        if check.type == "manual":
            if check.path and check.path not in files:
                return {"note": f"outbox/{check.path} was not handed in."}
            return {"passed": None}
        if check.type == "script":
            passed, note = run_script(check.path, answer, files, self.private, runtime)
            return {"passed": passed, "note": note}
        if check.type == "file":
            if check.path not in documents:
                try:
                    documents[check.path] = read_document(files, check.path, runtime)
                except Unreadable as error:
                    documents[check.path] = f"outbox/{check.path} {error}."
            return _file(check, documents[check.path])
        try:
            value = value_at(answer, check.field or "")
        except LookupError:
            return {"note": "This field was left out."}
        return FIELD_CHECKS[check.type](check, value)


def _file(check: Check, document: Document | str) -> dict[str, Any]:
    if isinstance(document, str):
        return {"note": document}
    lacks = [text for text in check.contains if not document.contains(text)]
    reveals = [text for text in check.omits if document.reveals(text)]
    has = [text for text in check.contains if text not in lacks] + reveals
    omits = lacks + [text for text in check.omits if text not in reveals]
    notes = [f"It {verb} {listed(texts)}." for verb, texts in (("lacks", lacks), ("reveals", reveals)) if texts]
    return {"passed": not notes, "note": " ".join(notes), "submitted": _phrases(has, omits)}


def _phrases(has: Any, omits: Any) -> dict[str, list[str]]:
    return {name: list(texts) for name, texts in (("contains", has), ("omits", omits)) if texts}


def _unanswered(check: Check) -> Result:
    expected = {"file": _phrases(check.contains, check.omits), "manual": check.rubric}.get(check.type, check.expect)
    folder = "private" if check.type == "script" else "outbox"
    place = f"{folder}/{check.path}" if check.path else check.field or ""
    return Result(
        check.id, False, check.required, check.type, place, expected, description=check.description, rule=_rule(check)
    )


def _rule(check: Check) -> str:
    if check.also:
        return f"or {listed(check.also)}"
    if isinstance(check.tolerance, dict):
        return ", ".join(f"{column} within {tolerance}" for column, tolerance in check.tolerance.items())
    if check.tolerance:
        return f"within {check.tolerance}"
    return {"set": "in any order", "sequence": "in this order"}.get(check.type, "")
