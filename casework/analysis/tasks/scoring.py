"""The checker of analysis tasks: 0.8 for the result, 0.1 for a complete brief and 0.1 for the claim type."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from casework.analysis.tasks.contracts import CLAIM_TYPES, OPERATIONS, OUTCOMES, Contract
from casework.checks import Checker, Files, Result, Runtime, format_errors
from casework.checks.values import plain_text, within
from casework.packet_format.parsing import parse_object
from civi.errors import Refused

SCORER, NAMES = "scorer.json", "names.json"
_PROSE = ("finding", "evidence", "limitations")
_UNIT_WORDS = "unit district area ward neighborhood neighbourhood number no the"
_GRAIN_WORDS = {
    "missing": r"hour|\bhrs?\b|minute|time of day|timestamp|(sub|intra) ?da(y|ily)|(finer|shorter) than (a |one )?da",
    "alternative": r"(?<!sub )(?<!intra )(?<!time of )\b(days?|daily|dates?)\b",
}


def scorer_of(contract: Contract) -> dict[str, Any]:
    """The content of scorer.json."""
    return {
        "operation": contract.operation,
        "outcome": contract.outcome,
        "claim_type": contract.claim_type,
        "tolerance": OPERATIONS[contract.operation].tolerance,
        "target": contract.target,
        "places": len(contract.result.get("ranking", ())),
    }


class AnalysisChecker(Checker):
    """The checker of analysis tasks.

    Its key is scorer.json, and names.json: the `city`, its `unit_kind`, and its `units` with their names.
    """

    answer_field = "/structured_result"

    def __init__(self, schema: dict[str, Any], private: Files) -> None:
        super().__init__(schema, private)
        self.scorer, self._names = _read(private, SCORER, _SCORER_FORMAT), _read(private, NAMES, _NAMES_FORMAT)
        if set(self.scorer["target"]) != set(OPERATIONS[self.scorer["operation"]].fields.split()):
            raise Refused(f"private/{SCORER}: “target” must have {OPERATIONS[self.scorer['operation']].fields}.")

    def unanswered(self) -> list[Result]:
        scorer = self.scorer
        expected = {"outcome": scorer["outcome"], **scorer["target"]}
        rules = [f"value within {scorer['tolerance']}" if scorer["tolerance"] else "exact"]
        rules += [f"the first {scorer['places']}, ties in any order"] if scorer["places"] else []
        claim = "/analysis_brief/claim_type"
        return [
            Result("result", False, True, "result", self.answer_field, expected, weight=0.8, rule="; ".join(rules)),
            Result("brief", False, True, "complete", "/analysis_brief", list(_PROSE), weight=0.1, rule="none is empty"),
            Result("claim_type", False, True, "equals", claim, scorer["claim_type"], weight=0.1),
        ]

    def check(self, answer: dict[str, Any], files: Files, runtime: Runtime) -> list[Result]:
        given, written = answer.get("structured_result", {}), answer.get("analysis_brief", {})
        result, brief, claim = self.unanswered()
        given = {name: value for name, value in given.items() if value not in (None, "", [])}
        wrong = self.wrong_fields(given)
        filled = [name for name in _PROSE if "".join(written.get(name, "")).strip()]
        empty = [name for name in _PROSE if name not in filled]
        return [
            replace(result, passed=not wrong, submitted=given, note=_note("Wrong or left out", wrong)),
            replace(brief, passed=not empty, submitted=filled, note=_note("Empty", empty)),
            replace(claim, passed=written.get("claim_type") == claim.expected, submitted=written.get("claim_type")),
        ]

    def is_also_right(self, pointer: str, value: Any) -> bool:
        """A unit that ties for the last place of a ranking."""
        places = self.scorer["places"]
        tied = [row["unit"] for row in self.scorer["target"].get("ranking", [])[places:]]
        return pointer.startswith(f"{self.answer_field}/ranking/") and pointer.endswith("/unit") and value in tied

    def wrong_fields(self, result: dict[str, Any]) -> list[str]:
        """The wrong fields of a `structured_result` whose format is valid. Fields of other operations are not read."""
        wrong = [] if result.get("outcome") == self.scorer["outcome"] else ["outcome"]
        return wrong + [name for name in self.scorer["target"] if not self._is_right(name, result.get(name))]

    def unit_of(self, given: str | int) -> str | None:
        """The key of the one unit that this names: `7`, `District 07`, `D7`, `Lake View (6), Chicago`."""
        units: dict[str, str] = self._names["units"]
        if str(given) in units:
            return str(given)
        before, comma, last = str(given).rpartition(",")
        text = before if comma and _words(last) == _words(self._names.get("city", "")) else str(given)
        kind = _words(self._names["unit_kind"])
        labels, initials = {*_UNIT_WORDS.split(), *kind}, "".join(word[0] for word in kind)
        for ignored in (set(), labels, labels | {initials, initials[-1:]}):
            said = [word for word in _words(text) if word not in ignored]
            found = [key for key, name in units.items() if said and _names_unit(said, key, name, ignored)]
            if len(found) == 1:
                return found[0]
        return None

    def _is_right(self, name: str, given: Any) -> bool:
        expected = self.scorer["target"][name]
        if name == "ranking":
            return self._ranks(given or [], expected)
        if name not in ("missing", "alternative"):
            return within(given, expected, self.scorer["tolerance"] if name == "value" else 0)
        text = " ".join(_words(given or ""))
        if self.scorer["operation"] == "missing_grain":
            return bool(re.search(_GRAIN_WORDS[name], text))
        return _has_name(text, expected)

    def _ranks(self, given: list[dict[str, Any]], expected: list[dict[str, Any]]) -> bool:
        values = {row["unit"]: row["value"] for row in expected}
        if len(given) != self.scorer["places"]:
            return False
        units = [self.unit_of(row["unit"]) for row in given]
        return len(set(units)) == len(units) and all(
            values.get(unit) == place["value"] and within(row["value"], place["value"], self.scorer["tolerance"])
            for unit, row, place in zip(units, given, expected, strict=False)
        )


def _note(fault: str, names: list[str]) -> str:
    return f"{fault}: {', '.join(names)}." if names else ""


def _words(text: str) -> list[str]:
    """Without case, accents and apostrophes. `07`, `7.0` and `7th` are `7`."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", plain_text(text)) if not unicodedata.combining(c))
    bare = re.sub(r"'|(?<=\d)(\.0+|st|nd|rd|th)\b", "", letters)
    return [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", bare)]


def _names_unit(said: list[str], key: str, name: str, ignored: set[str]) -> bool:
    def forms() -> Iterator[list[str]]:
        by_key, by_name = ([word for word in _words(text) if word not in ignored] for text in (key, name))
        yield from (by_key, by_name, by_key + by_name, by_name + by_key)

    # Spaces between letters are not compared: Lakeview is Lake View.
    return _joined(said) in map(_joined, forms())


def _joined(words: list[str]) -> str:
    return "".join(f" {word} " if word.isdigit() else word for word in words)


def _has_name(text: str, name: str) -> bool:
    """In the singular or the plural, as one word or as several."""
    stem = re.sub(r"(?<=...)(s|ing)$", "", "".join(_words(name)))
    return bool(re.search(rf"\b{' ?'.join(map(re.escape, stem))}", text))


def _read(private: Files, path: str, expected: dict[str, Any]) -> dict[str, Any]:
    if path not in private:
        raise Refused(f"private/{path} is missing.")
    content = parse_object(private[path], f"private/{path}")
    if errors := format_errors(expected, content):
        raise Refused(f"private/{path}: {errors[0]}")
    return content


def _having(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "required": list(properties), "properties": properties}


_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_TARGET = dict.fromkeys(("value", "earlier", "later"), _NUMBER) | {"missing": _TEXT, "alternative": _TEXT}
_SCORER_FORMAT = _having(
    operation={"enum": list(OPERATIONS)},
    outcome={"enum": list(OUTCOMES)},
    claim_type={"enum": list(CLAIM_TYPES)},
    tolerance={"type": "number", "minimum": 0},
    target={
        "type": "object",
        "properties": _TARGET | {"ranking": {"type": "array", "items": _having(unit=_TEXT, value=_NUMBER)}},
    },
    places={"type": "integer", "minimum": 0},
)
_NAMES_FORMAT = _having(unit_kind=_TEXT, units={"type": "object", "additionalProperties": _TEXT})
