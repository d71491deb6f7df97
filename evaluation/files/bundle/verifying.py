"""Checking a bundle: its hashes, then each answer against its trace, then each figure against the answers."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from civi import __version__
from civi.errors import Refused
from curation.snapshots import text_digest
from evaluation import arise
from evaluation.files.answer_exports import EVIDENCE
from evaluation.files.bundle import layout, traces
from evaluation.files.bundle.archive import Archive, Unreadable, opened_bundle
from evaluation.files.bundle.card import data_card
from evaluation.files.bundle.scratch import ScratchStudy, empty_database
from evaluation.files.bundle.traces import Json
from evaluation.results.report import build_report
from validation.models import CRITERIA
from validation.releases.freezing import hash_of_contents

_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, DatabaseError)


@dataclass
class Verification:
    findings: list[str] = field(default_factory=list)
    fingerprint: str = ""
    """The hash of the manifest, and so of everything."""
    made_with: str = ""
    files: int = 0
    answers: int = 0
    figures: int = 0
    overruled: int = 0
    """Replies scored on another reading than the rules' own."""


def verify_bundle(path: Path) -> Verification:
    result = Verification()
    with opened_bundle(path) as archive, empty_database():
        try:
            _check_hashes(archive, result)
            _Recomputation(archive, result).run()
        except Unreadable as fault:
            result.findings.append(str(fault))
    result.findings = list(dict.fromkeys(result.findings))
    return result


@contextmanager
def _reading(where: str) -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
        raise Unreadable(f"{where} is not as CIVI writes it ({type(error).__name__}: {error}).") from error


def _check_hashes(archive: Archive, result: Verification) -> None:
    with _reading(layout.MANIFEST):
        manifest = archive.value(layout.MANIFEST)
        if manifest["format"] != layout.FORMAT:
            raise Refused(f"This bundle was made by CIVI {manifest['civi']}, in a format that this one cannot check.")
        result.fingerprint, result.made_with = archive.digest(layout.MANIFEST), manifest["civi"]
        hashes = dict(manifest["sha256"])
    for name in sorted({*hashes, *archive.names} - {layout.MANIFEST}):
        if name not in archive.names:
            result.findings.append(f"{name} is missing.")
        elif name not in hashes or name not in (layout.CARD, *layout.DESCRIPTIONS):
            result.findings.append(f"{name} was added.")
        elif archive.digest(name) != hashes[name]:
            result.findings.append(f"{name} was altered: its hash is not the one in {layout.MANIFEST}.")
        result.files += 1


class _Recomputation:
    def __init__(self, archive: Archive, result: Verification) -> None:
        self._archive, self._result, self._found = archive, result, result.findings.append
        self._protocol = archive.value(layout.PROTOCOL)
        self._questions = dict(enumerate(archive.lines(layout.QUESTIONS), start=1))

    def run(self) -> None:
        archive, questions = self._archive, list(self._questions.values())
        with _reading(f"{layout.QUESTIONS} or {layout.PROTOCOL}"):
            self._check_release(questions)
            self._runs = {run["run"]: run for run in self._protocol["runs"]}
            self._scratch = ScratchStudy(self._protocol, questions)
        with _reading(layout.RULES):
            self._scratch.add_rules(list(archive.lines(layout.RULES)))
        with _reading(layout.VERDICTS):
            self._check_verdicts(list(archive.lines(layout.VERDICTS)))
        with _reading(layout.PEOPLE):
            self._scratch.add_people(list(archive.lines(layout.PEOPLE)))
        with _reading(layout.PAGES):
            self._check_pages(questions)
        self._check_answers()
        with _reading("The evidence"):
            recomputed = build_report(self._scratch.study, self._scratch.release)
        with _reading(layout.REPORT):
            self._compare(reported := archive.value(layout.REPORT), recomputed, "")
            # Another version may word the card otherwise.
            if self._result.made_with == __version__:
                cards = (data_card(self._protocol, report, questions).encode() for report in (reported, recomputed))
                if archive.content(layout.CARD) not in cards:
                    self._found(f"{layout.CARD} does not say what the other files do.")

    def _check_release(self, questions: list[Json]) -> None:
        contents = (
            [
                q["jurisdiction"],
                q["id"],
                q["question"],
                q["options"],
                "".join(q["answer"]),
                q["quotes"],
                q["source_url"],
                q["cofog"],
            ]
            for q in questions
        )
        if hash_of_contents(contents) != self._protocol["release"]["content_hash"]:
            self._found(f"{layout.QUESTIONS} does not give the release’s content hash: a question was altered.")

    def _check_verdicts(self, rows: list[Json]) -> None:
        self._scratch.add_verdicts(rows)
        verdicts = Counter(row["number"] for row in rows)
        for row in rows:
            # A question that was validated elsewhere may be flagged here after its release.
            question = self._questions.get(row["number"])
            flagged = not all(row[criterion] for criterion in CRITERIA)
            if question and flagged and not question["validated_elsewhere"]:
                self._found(f"{layout.VERDICTS}: {question['id']} is flagged, yet it is in the release.")
        for number, question in self._questions.items():
            if verdicts[number] != 2 and not question["validated_elsewhere"]:
                self._found(f"{layout.VERDICTS}: {question['id']} is in the release without its two verdicts.")

    def _check_pages(self, questions: list[Json]) -> None:
        if not self._protocol["page_text"]:
            return
        pages = (page for page in self._archive.lines(layout.PAGES) if "text" in page)
        held = {text_digest(version["text"]) for page in pages for version in [page, *(page["earlier_versions"] or [])]}
        for question in questions:
            if question["snapshot"] and question["snapshot"]["sha256"] not in held:
                self._found(f"{layout.PAGES}: the text of {question['source_url']} was altered or removed.")

    def _check_answers(self) -> None:
        both = zip_longest(self._archive.lines(layout.ANSWERS), self._archive.lines(layout.TRACES))
        for line, (row, traced) in enumerate(both, start=1):
            with _reading(f"Line {line} of {layout.ANSWERS} or {layout.TRACES}"):
                question = traced and self._questions[traced["number"]]
                if not (row and question) or any(
                    row[key] != question[key] for key in ("id", "country", "state", "city")
                ):
                    raise Unreadable(
                        f"{layout.ANSWERS} and {layout.TRACES} are out of step at line {line}: "
                        "an answer or a trace was added, removed or moved."
                    )
                self._check_answer(
                    f"{layout.ANSWERS}, line {line} ({row['id']}, {row['model']})", row, traced, question
                )
            self._result.answers += 1
        with _reading(layout.ANSWERS):
            self._scratch.save_answers()

    def _check_answer(self, where: str, row: Json, traced: Json, question: Json) -> None:
        run, replies = self._runs[row["run"]], {}
        for role, key in (("answer", "trace"), ("injected", "injected"), ("retry", "retry")):
            stated = row if role == "answer" else row[role]
            if stated or key in traced:
                label = where if role == "answer" else f"{where}, {role}"
                replies[role] = traces.reread(stated, traced[key], question, run)
                self._result.overruled += replies[role]["letters"] != replies[role]["rule_letters"]
                self._check_fields(label, stated, replies[role], "its trace")
                for contradiction in traces.contradictions(traced[key], question, run):
                    self._found(f"{label}: {contradiction}.")
        evidence = {name: row[name] for name in EVIDENCE}
        # A diagnosis that was imported was made against a snapshot that the study may never have had.
        if "messages" in traced.get("injected", {}):
            has_text = self._protocol["page_text"]
            evidence |= traces.rediagnose(replies["answer"], traced["trace"], question, has_page_text=has_text)
        mode = None
        if run["condition"] == "agentic" and not replies["answer"]["correct"]:
            mode = arise.classify(
                injected_correct=replies["injected"]["correct"] if "injected" in replies else None,
                searched=replies["answer"]["searched"],
                gold_retrieved=evidence["gold_retrieved"],
            ).value
        self._check_fields(where, row, evidence | {"mode": mode}, "its trace")
        self._check_fields(where, row, {"gold": question["answer"]}, layout.QUESTIONS)
        self._check_fields(where, row, {name: run[name] for name in run.keys() & row.keys()}, layout.PROTOCOL)
        self._scratch.add_answer(row["run"], traced["number"], replies, evidence)

    def _check_fields(self, where: str, stated: Json, expected: Json, source: str) -> None:
        for name, value in expected.items():
            if stated[name] != value:
                self._found(f"{where}: “{name}” is {_shown(stated[name])}, but {source} gives {_shown(value)}.")

    def _compare(self, reported: Any, recomputed: Any, path: str) -> None:
        if isinstance(reported, dict) and isinstance(recomputed, dict):
            named = f" ({recomputed['model']}, {recomputed['condition']})" if "condition" in recomputed else ""
            # A later version may report more.
            keys = reported | recomputed if self._result.made_with == __version__ else reported
            for key in keys:
                self._compare(reported.get(key), recomputed.get(key), f"{path}{named} {key}")
        elif isinstance(reported, list) and isinstance(recomputed, list | tuple) and len(reported) == len(recomputed):
            for number, pair in enumerate(zip(reported, recomputed, strict=True), start=1):
                self._compare(*pair, f"{path} {number}")
        else:
            self._result.figures += type(recomputed) not in (str, bool, type(None))
            both_numbers = isinstance(reported, float | int) and isinstance(recomputed, float)
            if not (math.isclose(reported, recomputed, abs_tol=1e-9) if both_numbers else reported == recomputed):
                self._found(
                    f"{layout.REPORT},{path}: it says {_shown(reported)}, but the evidence gives {_shown(recomputed)}."
                )


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:70]}…"
