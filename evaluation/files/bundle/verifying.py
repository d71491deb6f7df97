"""Checking a bundle of questions: each answer against its trace, then each figure against the answers."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from civi.bundles import verifying
from civi.bundles.archive import Archive, Unreadable, reading
from civi.text import counted
from curation.snapshots import text_digest
from evaluation.files.bundle import layout
from evaluation.files.bundle._answers import AnswerCheck, Outcome
from evaluation.files.bundle._differences import ABSENT, Figure, figures, shown
from evaluation.files.bundle.card import data_card
from evaluation.files.bundle.corrections import OF_AUTHORITY, RULE_VERSIONS, former_rules
from evaluation.files.bundle.scratch import ScratchStudy, empty_database
from evaluation.files.bundle.traces import Json, grades_in
from evaluation.results.report import build_report
from validation.models import CRITERIA
from validation.releases.freezing import hash_of_contents

_MAIN_FIGURES = {"accuracy", "retrieval_bound"}
_CAME_WITH_DATES = {"label", "started_at", "agent", "searches_unreported", "stale_questions"}
_CAME_WITH_DATES |= {"form", "judge", "judge_agreement", "grades"}
"""What the report lacks in a bundle from before runs were dated."""
_TAKEN_TOGETHER = "With those answers corrected, the main figures would change:"


@dataclass
class Verification(verifying.Verification):
    answers: int = 0
    figures: int = 0
    overruled: int = 0
    """Replies scored on another reading than the rules' own."""

    def checked(self) -> list[str]:
        return [f"{counted(self.answers, 'answer')} their traces", f"{counted(self.figures, 'figure')} the answers"]

    def notes(self) -> list[str]:
        replies = counted(self.overruled, "reply is", "replies are")
        note = f"{replies} scored as an extractor or a researcher read them, not as the rules do."
        return [note] if self.overruled else []


def register() -> None:
    verifying.BUNDLE_KINDS[layout.KIND] = verifying.BundleKind(
        format=layout.FORMAT,
        rules=RULE_VERSIONS,
        may_hold={layout.CARD, *layout.DESCRIPTIONS}.__contains__,
        verify=_verify,
        result=Verification,
    )


def _verify(archive: Archive, result: Any) -> None:
    with empty_database():
        _Recomputation(archive, result).run()


class _Recomputation:
    def __init__(self, archive: Archive, result: Verification) -> None:
        self._archive, self._result, self._found = archive, result, result.findings.append
        self._protocol = archive.value(layout.PROTOCOL)
        self._questions = dict(enumerate(archive.lines(layout.QUESTIONS), start=1))
        self._scores: dict[int, dict[int, bool]] = defaultdict(dict)
        self._corrected: dict[tuple[int, int], Outcome] = {}

    def run(self) -> None:
        archive, questions = self._archive, list(self._questions.values())
        with reading(f"{layout.QUESTIONS} or {layout.PROTOCOL}"):
            self._check_release(questions)
            self._runs = {run["run"]: run for run in self._protocol["runs"]}
            self._scratch = ScratchStudy(self._protocol, questions)
        with reading(layout.RULES):
            self._scratch.add_rules(list(archive.lines(layout.RULES)))
        with reading(layout.VERDICTS):
            self._check_verdicts(list(archive.lines(layout.VERDICTS)))
        with reading(layout.PEOPLE):
            self._scratch.add_people(list(archive.lines(layout.PEOPLE)))
        with reading(layout.PAGES):
            self._check_pages(questions)
        self._check_answers()
        with reading("The evidence"):
            # Later versions of the pages are no part of a bundle, so this can only be taken as given.
            stale = self._protocol["release"].get("stale_questions", 0)
            recomputed = build_report(self._scratch.study, self._scratch.release, stale)
        with reading(layout.REPORT):
            self._check_report(reported := archive.value(layout.REPORT), recomputed)
            cards = (data_card(self._protocol, report, questions).encode() for report in (reported, recomputed))
            if archive.content(layout.CARD) not in cards:
                self._found(f"{layout.CARD} does not say what the other files do.")
        if self._corrected and not self._result.findings:
            self._note_corrected_figures(recomputed)

    def _check_release(self, questions: list[Json]) -> None:
        contents = (
            [
                q["jurisdiction"],
                q["id"],
                q["question"],
                q["options"] or [],
                q.get("reference") or "".join(q["answer"]),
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
            with reading(f"Line {line} of {layout.ANSWERS} or {layout.TRACES}"):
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
        with reading(layout.ANSWERS):
            self._scratch.save_answers()

    def _check_answer(self, where: str, row: Json, traced: Json, question: Json) -> None:
        run, number = row["run"], traced["number"]
        check = AnswerCheck(where, row, traced, question, self._runs[run], self._result)
        then, now = check.outcomes(has_page_text=self._protocol["page_text"])
        self._result.overruled += sum(reply["letters"] != reply["rule_letters"] for reply in then.replies.values())
        self._scratch.add_answer(run, number, *then)
        if row.get("audit_grade"):
            judged = {judge: graded.grade for judge, graded in grades_in(traced["trace"]).items()}
            self._scratch.add_audit(run, number, row["audit_grade"], judged)
        self._scores[run][number] = then.replies["answer"]["correct"]
        if now != then:
            self._corrected[run, number] = now

    def _check_report(self, reported: Json, recomputed: Json) -> None:
        """A report is made as its bundle is written, so only an older bundle may have a former rule's figures."""
        earlier = [former for former in former_rules() if any(former.later_than(self._result.rules))]
        former = earlier[-1] if earlier else None
        recomputed = self._under_its_domain_rules(recomputed)
        expected = former.report(recomputed, self._protocol, self._scores) if former else recomputed
        undated = "stale_questions" not in self._protocol["release"]
        for figure in figures(reported, expected):
            if former and figure.first is ABSENT and _is_new(figure, former.report_keys):
                continue
            if figure.first is ABSENT and figure.path[-1] in _CAME_WITH_DATES and undated:
                continue
            self._result.figures += type(figure.second) not in (str, bool, type(None))
            if figure.differs:
                stated, due = shown(figure.first), shown(figure.second)
                self._found(f"{figure.place}: it says {stated}, but the evidence gives {due}.")
        if former:
            for figure in figures(expected, recomputed):
                for correction in former.corrections:
                    if figure.differs and set(correction.fields) & set(figure.path):
                        self._note(str(correction), figure)

    def _under_its_domain_rules(self, report: Json) -> Json:
        corrections = [one for one in OF_AUTHORITY if self._result.rules[one.rule] < one.version]
        if not corrections:
            return report
        from civi.compat._rules_0_1.authority import report_with_former_domains

        then = report_with_former_domains(report, self._scratch.release)
        for figure in figures(then, report):
            if figure.differs:
                self._note(" ".join(map(str, corrections)), figure)
        return then

    def _note_corrected_figures(self, before: Json) -> None:
        for (run, number), outcome in self._corrected.items():
            self._scratch.remove_answers(run, number)
            self._scratch.add_answer(run, number, *outcome)
        self._scratch.save_answers()
        for figure in figures(before, build_report(self._scratch.study, self._scratch.release)):
            if figure.differs and _MAIN_FIGURES & set(figure.path):
                self._note(_TAKEN_TOGETHER, figure)

    def _note(self, heading: str, figure: Figure) -> None:
        was, now = (shown(round(one, 4) if isinstance(one, float) else one) for one in (figure.first, figure.second))
        self._result.corrections.setdefault(heading, []).append(f"{figure.place}: {was} would now be {now}.")


def _is_new(figure: Figure, former_keys: frozenset[str]) -> bool:
    """Whether a report lacks it only because its release did not give it yet."""
    *parents, key = figure.path
    return key not in former_keys and not (parents and str(parents[-1]).startswith("by_"))
