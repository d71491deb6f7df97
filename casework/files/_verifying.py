"""Checking a bundle of cases from its own files, with no database."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from casework.files import _layout
from casework.files._chain import chain_faults, file_versions, same
from casework.files._grades import NotRecomputed, contradictions, differences
from casework.files._layout import ATTEMPTS, CASES, KEYS, RELEASE, REPORT, RUNS
from casework.packet_format.packet import File, Files, Packet
from casework.receipts import digest_of
from casework.results import figures
from casework.results.figures import Outcome
from civi.bundles.archive import BLOBS, MAX_LINE_BYTES, Archive, Unreadable, reading
from civi.bundles.verifying import BundleKind, Verification
from civi.files.problems import listed
from civi.text import clean, counted

_Json = dict[str, Any]


@dataclass
class CaseVerification(Verification):
    """What checking a bundle of cases found, and what it could not check."""

    has_keys: bool = False
    chains: int = 0
    steps: int = 0
    imported: int = 0
    recomputed: int = 0
    reviewed: int = 0
    not_recomputed: dict[str, list[str]] = field(default_factory=dict)
    """The attempts, under each reason."""

    def checked(self) -> list[str]:
        chains = f"the chains of {counted(self.chains, 'attempt')} are whole ({counted(self.steps, 'step')})"
        grades = f"{counted(self.recomputed, 'grade was', 'grades were')} recomputed"
        return [*[chains] * bool(self.chains), *[grades] * self.has_keys, "the reported figures follow from the grades"]

    def notes(self) -> list[str]:
        notes = [] if self.has_keys else ["It holds no keys, so no grade was recomputed."]
        if self.imported:
            notes.append(f"{counted(self.imported, 'attempt was', 'attempts were')} imported, with no steps to check.")
        if self.reviewed:
            notes.append(
                f"Reviewers’ rulings on disputed checks are taken as given in {counted(self.reviewed, 'grade')}."
            )
        return notes + [
            _printable(f"Not fully recomputed: {listed(attempts)}. {reason}")
            for reason, attempts in self.not_recomputed.items()
        ]


class _Verifier:
    def __init__(self, archive: Archive, result: CaseVerification) -> None:
        self._archive, self._result = archive, result
        self._faulty = {finding.partition(" ")[0] for finding in result.findings}
        self._attempted: dict[tuple[str, str], Outcome] = {}
        with reading(RELEASE):
            self._release = archive.value(RELEASE)
            result.has_keys = bool(self._release["keys"])
        with reading(CASES):
            self._cases = {case["code"]: case for case in self._lines(CASES)}
        with reading(RUNS):
            self._runs = {run["fingerprint"]: run for run in self._lines(RUNS)}
        with reading(KEYS):
            self._keys = {(key["case"], key["digest"]): key for key in (self._lines(KEYS) if result.has_keys else ())}

    def findings(self) -> Iterator[str]:
        with reading(f"{CASES} or {KEYS}"):
            yield from self._case_findings()
        for number, attempt in enumerate(self._lines(ATTEMPTS), 1):
            try:
                with reading(f"{ATTEMPTS}, line {number},"):
                    yield from self._attempt_findings(number, attempt)
            except Unreadable as fault:
                yield str(fault)
        with reading(REPORT):
            yield from self._report_findings(self._archive.value(REPORT))

    def _lines(self, name: str) -> Iterator[Any]:
        """Unlike `Archive.lines`, it leaves the text exactly as it was hashed."""
        with self._archive.open(name) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                try:
                    yield json.loads(line)
                except (ValueError, RecursionError):
                    raise Unreadable(f"{name}, line {number}, is cut off or is not valid JSON.") from None

    def _file_findings(self, files: Iterable[tuple[str, str]], owner: str) -> Iterator[str]:
        """A blob's name alone does not say whose file it is."""
        for path, sha256 in files:
            if sha256 and BLOBS + sha256 not in self._archive:
                yield f"{BLOBS}{sha256} is missing: it is {path} of {owner}."
            elif BLOBS + sha256 in self._faulty:
                yield f"{BLOBS}{sha256} is {path} of {owner}."

    def _case_findings(self) -> Iterator[str]:
        for code, case in self._cases.items():
            files = Files({path: File(sha256, 0, bytes) for path, sha256 in case["files"].items()})
            given = {name: case[name] for name in ("kind", "assignment", "details")}
            packet = Packet(code=code, schema=json.loads(case["schema_json"]), files=files, **given)
            if packet.fingerprint != case["fingerprint"]:
                yield f"{CASES}: the files, brief or schema of {code} are not those of its fingerprint."
            yield from self._file_findings(case["files"].items(), code)
            if self._result.has_keys and case["key"] and (code, case["key"]) not in self._keys:
                yield f"{KEYS}: the key of {code} is missing."
        contents = [[case[name] for name in ("code", "family", "fingerprint", "key")] for case in self._cases.values()]
        if digest_of(sorted(contents)) != self._release["content_hash"]:
            yield f"{CASES}: these are not the cases that the release froze."
        for (code, digest), key in self._keys.items():
            if digest_of(key["files"]) != digest:
                yield f"{KEYS}: the key of {code} was changed."
            yield from self._file_findings(key["files"].items(), f"the key of {code}")

    def _attempt_findings(self, number: int, attempt: _Json) -> Iterator[str]:
        run, case, submission = self._runs[attempt["run"]], self._cases[attempt["case"]], attempt["submission"]
        who, grade = f"{run['name']} on {case['code']}", attempt["grade"]
        here = f"{ATTEMPTS}, line {number} ({who})"
        if (attempt["run"], case["code"]) in self._attempted:
            yield f"{here}: this attempt is there twice."
        graded = {"status": grade["status"], "score": grade["score"], "checks": grade["outcomes"]} if grade else {}
        spent = {name: attempt[name] for name in ("cost", "seconds", "tool_calls")}
        spent["tokens"] = figures.total_tokens(attempt["prompt_tokens"], attempt["completion_tokens"])
        outcome = Outcome(case["code"], case["family"], finished=bool(submission), kind=case["kind"], **graded, **spent)
        self._attempted[attempt["run"], case["code"]] = outcome
        name = _layout.steps_file(number)
        if run["imported"] and not attempt["steps"] and name not in self._archive:
            self._result.imported += 1
        else:
            links = list(self._lines(name))
            with reading(name):
                yield from (f"{name} ({who}): {fault}." for fault in chain_faults(links, attempt, case, run))
                for link in links:
                    yield from self._file_findings(file_versions(link["step"]), f"{who}, from step {link['number']}")
            self._result.chains += bool(links)
            self._result.steps += len(links)
        yield from self._file_findings(submission["files"].items() if submission else (), who)
        if grade:
            yield from (f"{here}: {fault}." for fault in contradictions(grade, submission))
            yield from (f"{here}: {fault}." for fault in self._regraded(case, submission, grade, who))

    def _regraded(self, case: _Json, submission: _Json | None, grade: _Json, who: str) -> Iterator[str]:
        if not (submission and self._result.has_keys and (case["key"] or grade["key"])):
            return
        if not (key := self._keys.get((case["code"], grade["key"]))):
            yield f"its grade names a key that is not in {KEYS}"
            return
        try:
            yield from differences(self._archive, case, submission, grade, key)
        except NotRecomputed as reason:
            self._result.not_recomputed.setdefault(str(reason), []).append(who)
        else:
            self._result.recomputed += 1
            self._result.reviewed += bool(grade["overruled"])

    def _outcomes(self, fingerprint: str) -> list[Outcome]:
        cases = {code: case for code, case in self._cases.items() if case["kind"] == self._runs[fingerprint]["kind"]}
        return [self._attempted.get((fingerprint, code)) or Outcome(code, cases[code]["family"]) for code in cases]

    def _report_findings(self, report: _Json) -> Iterator[str]:
        hidden = [run["name"] for run in self._runs.values() if run["hidden"]]
        shown = [fingerprint for fingerprint, run in self._runs.items() if not run["hidden"]]
        reported = [run["fingerprint"] for run in report["runs"]]
        if (sorted(reported), sorted(report["hidden_runs"])) != (sorted(shown), sorted(hidden)):
            yield f"{REPORT}: its runs are not those in {RUNS}."
            return
        if report["cases"] != len(self._cases):
            yield f"{REPORT}: it counts {report['cases']} cases, and {CASES} has {len(self._cases)}."
        for stated in report["runs"]:
            run = {name: value for name, value in self._runs[stated["fingerprint"]].items() if name != "hidden"}
            yield from _misreported(stated, run | figures.run_summary(self._outcomes(stated["fingerprint"])))
        for stated in report["repeats"]:
            outcomes = [outcome for run in stated["runs"] for outcome in self._outcomes(run)]
            yield from _misreported(stated, figures.repeats_summary(outcomes))


def _misreported(stated: _Json, ours: _Json) -> Iterator[str]:
    for code, result in ours.pop("results", {}).items():
        if not same(result, stated["results"].get(code)):
            yield f"{REPORT}: the result of {stated['name']} on {code} is not its grade."
    for name, value in ours.items():
        if not same(value, stated[name]):
            yield f"{REPORT}: {name} of {stated['name']} is given as {stated[name]}, but the bundle has {value}."


def _printable(text: str) -> str:
    """A control character in a stranger's bundle must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in clean(text))


def _verify(archive: Archive, result: Verification) -> None:
    assert isinstance(result, CaseVerification)
    for finding in _Verifier(archive, result).findings():
        result.findings.append(_printable(finding))


BUNDLE_KIND = BundleKind(_layout.FORMAT, _layout.RULES, _layout.may_hold, _verify, CaseVerification)
