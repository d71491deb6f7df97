"""Checking a bundle's answers against their traces."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from civi.bundles.verifying import Verification
from evaluation import arise
from evaluation.files.answer_exports import EVIDENCE
from evaluation.files.bundle import layout, traces
from evaluation.files.bundle._differences import shown
from evaluation.files.bundle.corrections import FILTERED, Correction, former_rules
from evaluation.files.bundle.traces import Json
from evaluation.models.runs import SEARCHING

_TRACE_KEYS = {"answer": "trace", "injected": "injected", "retry": "retry"}


class Outcome(NamedTuple):
    """A reply and its follow-ups by role, and the evidence for its diagnosis."""

    replies: dict[str, Json]
    evidence: Json


class AnswerCheck:
    """One line of the answers with its traces.

    An answer keeps what was stored when it was given, so a bundle of any age may hold answers made by former rules.
    """

    def __init__(self, where: str, row: Json, traced: Json, question: Json, run: Json, result: Verification) -> None:
        self._where, self._row, self._question, self._run, self._result = where, row, question, run, result
        self._traces = {
            role: traced[key] for role, key in _TRACE_KEYS.items() if role == "answer" or row[role] or key in traced
        }

    def outcomes(self, *, has_page_text: bool) -> tuple[Outcome, Outcome]:
        """The answer's outcome as the rules of its time give it, and as today's do."""
        row, question, run = self._row, self._question, self._run
        then, now = (Outcome({}, {name: row[name] for name in EVIDENCE}) for _ in range(2))
        for role, trace in self._traces.items():
            stated, where = (row, self._where) if role == "answer" else (row[role], f"{self._where}, {role}")
            reread = partial(traces.reread, stated, trace, question, run)
            now.replies[role] = reread()
            then.replies[role] = self._check_under_its_rules(where, stated, now.replies[role], reread)
            self._check_trace(where, trace)
        # A diagnosis that was imported was made against a snapshot that the study may never have had.
        if "messages" in self._traces.get("injected", {}):
            rediagnose = partial(
                traces.rediagnose, trace=self._traces["answer"], question=question, has_page_text=has_page_text
            )
            now.evidence.update(rediagnose(now.replies["answer"]))
            of_its_reply = partial(rediagnose, then.replies["answer"])
            then.evidence.update(self._check_under_its_rules(self._where, row, of_its_reply(), of_its_reply))
        self._check_fields(self._where, row, {"mode": self._mode(then)}, "its trace")
        self._check_fields(self._where, row, {"gold": question["answer"]}, layout.QUESTIONS)
        if "form" in row:
            asked = {"form": "open" if question["reference"] else "choice", "reference": question["reference"]}
            self._check_fields(self._where, row, asked, layout.QUESTIONS)
        self._check_fields(self._where, row, {name: run[name] for name in run.keys() & row.keys()}, layout.PROTOCOL)
        return then, self._without_filtered(now)

    def _check_under_its_rules(self, where: str, stated: Json, today: Json, derive: Callable[..., Json]) -> Json:
        """Returns today's fields, or a former rule's where those are exactly what is stated."""
        expected = dict(today)
        for former in former_rules() if any(stated[name] != today[name] for name in today) else ():
            then = derive(rules=former.answers)
            for correction in former.corrections:
                names = [name for name in correction.fields if name in today]
                changed = [name for name in names if stated[name] != expected[name]]
                if changed and all(stated[name] == then[name] for name in names):
                    expected |= {name: then[name] for name in names}
                    changes = (
                        f"“{name}” is {shown(then[name])} and would now be {shown(today[name])}" for name in changed
                    )
                    self._note(correction, f"{where}: {'; '.join(changes)}.")
        self._check_fields(where, stated, expected, "its trace")
        return expected

    def _check_trace(self, where: str, trace: Json) -> None:
        contradictions = partial(traces.contradictions, trace, self._question, self._run)
        for contradiction in contradictions():
            if all(contradiction in contradictions(former.answers) for former in former_rules()):
                self._result.findings.append(f"{where}: {contradiction}.")

    def _without_filtered(self, outcome: Outcome) -> Outcome:
        replies = dict(outcome.replies)
        for role, trace in self._traces.items():
            if "calls" in trace and trace["calls"][-1]["finish_reason"] == "content_filter":
                which = "it" if role == "answer" else f"its {role} reply"
                self._note(FILTERED, f"{self._where}: {which} is scored, and would now be unscored.")
                del replies[role]
        return Outcome(replies if "answer" in replies else {}, outcome.evidence)

    def _mode(self, outcome: Outcome) -> str | None:
        answer, injected = outcome.replies["answer"], outcome.replies.get("injected")
        if self._run["condition"] not in SEARCHING or answer["correct"]:
            return None
        return arise.classify(
            injected_correct=injected["correct"] if injected else None,
            searched=answer["searched"],
            gold_retrieved=outcome.evidence["gold_retrieved"],
        ).value

    def _note(self, correction: Correction, difference: str) -> None:
        self._result.corrections.setdefault(str(correction), []).append(difference)

    def _check_fields(self, where: str, stated: Json, expected: Json, source: str) -> None:
        for name, value in expected.items():
            if stated[name] != value:
                finding = f"{where}: “{name}” is {shown(stated[name])}, but {source} gives {shown(value)}."
                self._result.findings.append(finding)
