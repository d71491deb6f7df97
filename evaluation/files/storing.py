"""Answers that were given elsewhere become imported runs."""

import hashlib
import json
from collections import defaultdict
from datetime import datetime
from typing import Any

from django.utils import timezone

from civi.clients.systems import from_digest
from civi.files.batches import Batch
from civi.files.problems import each, reading
from civi.inserting import insert_rows
from civi.tables import Row
from civi.text import counted, normalise_space
from evaluation.files.answer_exports import READINGS
from evaluation.files.records import AnswerRecord, Reply, Setup
from evaluation.models import Answer, Diagnosis, Grade, Judgement, Run, Subset, Trace, UngradedReply
from evaluation.reading import read_selection
from evaluation.scoring import deciding_letters, is_correct
from evaluation.subsets import draw_subset, subset_sizes
from validation.files.releases import ReleasedFinder, release_for_answers
from validation.models import Form, Question, Release

_QUESTION_FIELDS = ("code", "jurisdiction", "stem", "options", "answer", "form")
_UNKNOWN: dict[str, Any] = {
    **dict.fromkeys(
        ["extractor_letters", "corrected_letters", "prompt_tokens", "completion_tokens", "cost", "seconds"]
    ),
    **{"cut_off": False, "served_by": ""},
}

Answered = dict[Question, AnswerRecord]


def store_answers(batch: Batch, records: list[AnswerRecord]) -> None:
    if not (release := release_for_answers(batch, "answers", [record.row for record in records])):
        return
    store = _Store(batch, release)
    each(records, store.place)
    each(store.by_setup.items(), lambda run: store.save(*run))
    store.report()


class _Store:
    def __init__(self, batch: Batch, release: Release) -> None:
        self._batch, self._release = batch, release
        self._finder = ReleasedFinder(batch, release.questions.only(*_QUESTION_FIELDS))
        self._last: tuple[Row, Question | None] | None = None
        self._runs = list(release.runs.filter(parent=None).select_related("subset").order_by("imported", "pk"))
        self._taken: set[Run] = set()
        self.by_setup: dict[Setup, Answered] = defaultdict(dict)
        self._skipped: dict[str, list[AnswerRecord]] = defaultdict(list)
        self._disputed: list[AnswerRecord] = []
        self._ungraded = 0

    def place(self, record: AnswerRecord) -> None:
        question = self._question(record.row)
        if question and question.is_open:
            record.setup = record.setup._replace(form=Form.OPEN.value, extractor="")
            _check_graded(record)
        else:
            record.setup = record.setup._replace(judge="")
        if question is None:
            self._skipped[f"to questions that are not in release {self._release.name}"].append(record)
        elif record.options and not _same_options(record.options, question.options):
            self._skipped["to questions whose options differ from the release’s"].append(record)
        elif record.reply is None:
            self._skipped["with an error or nothing for a reply, which stay unscored"].append(record)
        elif (first := self.by_setup[record.setup].setdefault(question, record)) is not record:
            if first.reply and not _same_text(first.reply.text, record.reply.text):
                raise record.row.problem("", f"{record.setup.model} has another answer to this at {first.row.where}.")
            self._skipped["given twice"].append(record)

    def _question(self, row: Row) -> Question | None:
        if self._last is None or self._last[0] is not row:  # A workbook's row comes once for each model.
            self._last = row, self._finder.find(row)
        return self._last[1]

    def save(self, setup: Setup, answered: Answered) -> None:
        run, held = self._run_for(setup, answered)
        self._batch.count("answers", "unchanged", len(held.keys() & {question.pk for question in answered}))
        if not run.imported:
            return
        if run.subset:
            within = set(run.subset.questions.values_list("pk", flat=True))
            if outside := next((record for question, record in answered.items() if question.pk not in within), None):
                raise outside.row.problem("subset", f"The question is not in the subset “{run.subset.name}”.")
        replies = {q: record.reply for q, record in answered.items() if record.reply and q.pk not in held}
        self._batch.count("answers", "added", len(replies))
        # Grades by another judge than the run's would mix with its own.
        same_judge = run.judge == setup.judge
        ungraded = {q: reply for q, reply in replies.items() if run.is_open and not (reply.judgement and same_judge)}
        _add_ungraded(run, ungraded)
        self._ungraded += len(ungraded)
        new = _add(run, {question: reply for question, reply in replies.items() if question not in ungraded})
        self._disputed += [
            answered[q] for q, answer in new.items() if answered[q].said_correct is (not answer["correct"])
        ]
        if run.may_search and same_judge:
            self._save_follow_ups(run, answered)

    def _run_for(self, setup: Setup, answered: Answered) -> tuple[Run, dict[int, str]]:
        """The matching or a new run, and its replies. A run that was not imported matches only if it has them all."""
        fields = self._fields(setup, answered)
        alike = [run for run in self._runs if all(getattr(run, name) == value for name, value in fields.items())]
        alike = [run for run in alike if (run.agent_digest, run.form) == (setup.agent, setup.form)]
        fields |= {"agent": from_digest(setup.agent)} if setup.agent else {}
        fields |= {"form": setup.form, "judge": setup.judge} if setup.form == Form.OPEN else {}
        for run in (run for run in alike if run not in self._taken and _may_be_judged_by(run, setup.judge)):
            held = dict(run.answers.values_list("question", "trace__reply"))
            held |= dict(run.ungraded.values_list("question", "reply")) if run.is_open else {}
            differing = [
                record
                for question, record in answered.items()
                if record.reply and question.pk in held and not _same_text(held[question.pk], record.reply.text)
            ]
            if differing and run.imported:
                raise differing[0].row.problem(
                    "",
                    f"{setup.model} already has another imported answer to this, and answers never change. "
                    "Import a second run under another label, model name or repeat number, or on a new release.",
                )
            if run.imported or (not differing and all(question.pk in held for question in answered)):
                self._taken.add(run)
                return run, held
        started_at = min((record.started_at for record in answered.values() if record.started_at), default=None)
        run = self._create_run(fields, extractor=setup.extractor, ordinal=len(alike), started_at=started_at)
        self._runs.append(run)
        self._taken.add(run)
        self._batch.count("runs", "added")
        return run, {}

    def _fields(self, setup: Setup, answered: Answered) -> dict[str, Any]:
        return {
            **{name: getattr(setup, name) for name in ("model", "condition", "search", "repeat", "prompt_version")},
            "label": setup.label,
            "settings": json.loads(setup.settings),
            "subset_id": self._subset(setup, answered).pk if setup.subset else None,
        }

    def _subset(self, setup: Setup, answered: Answered) -> Subset:
        """The run's subset. A seeded one is drawn again, so that questions without an answer count as unscored."""
        if setup.subset_size and setup.subset_seed is not None:
            size, seed = setup.subset_size, setup.subset_seed
            with reading(next(iter(answered.values())).row, "subset"):
                return draw_subset(release=self._release, size=size, seed=seed, name=setup.subset, by=self._batch.by)
        questions = {q for other, more in self.by_setup.items() if other.subset == setup.subset for q in more}
        sizes = subset_sizes(self._release, [question.pk for question in questions])
        subset, is_new = self._release.subsets.get_or_create(name=setup.subset, defaults=sizes)
        if is_new:
            subset.questions.set(questions)
        return subset

    def _create_run(
        self, fields: dict[str, Any], *, extractor: str, ordinal: int = 0, started_at: datetime | None = None
    ) -> Run:
        fingerprint = hashlib.sha256(json.dumps(["imported", fields, ordinal], sort_keys=True).encode()).hexdigest()
        return self._release.runs.create(
            imported=True,
            fingerprint=fingerprint,
            extractor=extractor,
            created_by=self._batch.by,
            created_at=started_at or timezone.now(),
            **fields,
        )

    def _save_follow_ups(self, run: Run, answered: Answered) -> None:
        injected = {question: record.injected for question, record in answered.items() if record.injected}
        if new := self._add_to_child(run, Run.Condition.INJECTION, injected):
            failures = dict(run.answers.values_list("question", "pk"))
            Diagnosis.objects.bulk_create(
                Diagnosis(answer_id=failures[question.pk], injected_id=answer["id"], **answered[question].evidence)
                for question, answer in new.items()
            )
            self._batch.count("diagnoses", "added", len(new))
        retried = {question: record.retry for question, record in answered.items() if record.retry}
        self._batch.count("retries", "added", len(self._add_to_child(run, run.condition, retried)))

    def _add_to_child(self, run: Run, condition: str, replies: dict[Question, Reply]) -> dict[Question, dict[str, Any]]:
        if not replies:
            return {}
        fields = {name: getattr(run, name) for name in ("model", "label", "repeat", "settings", "prompt_version")}
        fields |= {"parent_id": run.pk, "condition": condition, "search": run.search * (condition == run.condition)}
        fields |= {"form": run.form, "judge": run.judge} if run.is_open else {}
        child = run.children.filter(condition=condition).first() or self._create_run(fields, extractor=run.extractor)
        held = set(child.answers.values_list("question", flat=True))
        return _add(child, {question: reply for question, reply in replies.items() if question.pk not in held})

    def report(self) -> None:
        for reason, records in self._skipped.items():
            self._batch.count("answers", "skipped", len(records))
            self._batch.notes.append(f"Skipped {counted(len(records), 'answer')} {reason}: {_named(records)}.")
        if self._ungraded:
            how = (
                "Name a judge on the run’s page" if self._batch.by else "Run `civi rescore --model NAME --judge MODEL`"
            )
            self._batch.notes.append(
                f"Without a grade, and so unscored: {counted(self._ungraded, 'reply', 'replies')} to open questions. "
                f"{how} to have them graded."
            )
        if self._disputed:
            self._batch.notes.append(
                f"Scored against the release’s gold answers, {counted(len(self._disputed), 'answer')} came out "
                f"otherwise than the file says: {_named(self._disputed)}."
            )


def _check_graded(record: AnswerRecord) -> None:
    """A reply may come without a grade, but not with one that is misspelt, nor with a diagnosis."""
    graded = [bool(reply.judgement) for reply in (record.reply, record.injected, record.retry) if reply]
    if not all(graded) and (record.row.get("grade") or record.injected or record.retry):
        raise record.row.problem("grade", f"A reply to an open question needs its grade: {', '.join(Grade.values)}.")
    if any(graded) and not record.setup.judge:
        raise record.row.problem("judge", "Name the model, or whatever else, that gave the grade.")


def _may_be_judged_by(run: Run, judge: str) -> bool:
    """An imported run is still the file's run once it has been given a judge, or another one."""
    if not run.imported or judge in ("", run.judge):
        return True
    return Judgement.objects.filter(answer__run=run, model=judge).exists()


def _add_ungraded(run: Run, replies: dict[Question, Reply]) -> None:
    left_out = {"retrieved_pages", *READINGS}
    UngradedReply.objects.bulk_create(
        UngradedReply(
            run=run,
            question=question,
            reply=reply.text,
            packed=reply.packed,
            fields={name: value for name, value in reply.fields.items() if name not in left_out},
        )
        for question, reply in replies.items()
    )


def _add(run: Run, replies: dict[Question, Reply]) -> dict[Question, dict[str, Any]]:
    """Score and insert answers with their traces, and return each answer's fields."""
    answers: dict[Question, dict[str, Any]] = {}
    for question, reply in replies.items():
        answers[question] = _UNKNOWN | reply.fields | {"run_id": run.pk, "question_id": question.pk}
        answer = answers[question]
        if run.is_open and reply.judgement:
            answer |= dict.fromkeys(["letters", *READINGS]) | {"grade": reply.judgement["grade"]}
            answer["correct"] = answer["grade"] == Grade.RIGHT
            continue
        if "rule_letters" not in reply.fields:
            answer["rule_letters"] = read_selection(reply.text, question.options, question.stem)
        answer["letters"] = deciding_letters(
            rules=answer["rule_letters"], extractor=answer["extractor_letters"], corrected=answer["corrected_letters"]
        )
        answer["correct"] = is_correct(answer["letters"], question.answer)
    if not answers:
        return {}
    insert_rows(Answer, list(next(iter(answers.values()))), answers.values())
    ids = dict(run.answers.values_list("question", "pk"))
    traces = []
    for question, reply in replies.items():
        answers[question]["id"] = ids[question.pk]
        traces.append({"answer_id": ids[question.pk], "reply": reply.text, "packed": reply.packed})
    insert_rows(Trace, list(traces[0]), traces)
    Judgement.objects.bulk_create(
        Judgement(answer_id=ids[question.pk], model=run.judge, **reply.judgement)
        for question, reply in replies.items()
        if run.is_open and reply.judgement
    )
    return answers


def _same_text(first: str, second: str) -> bool:
    return first == second or normalise_space(first) == normalise_space(second)


def _same_options(first: list[str], second: list[str]) -> bool:
    return first == second or (len(first) == len(second) and all(map(_same_text, first, second)))


def _named(records: list[AnswerRecord]) -> str:
    shown = [
        f"{record.row.get('id', 'question_id')} by {record.setup.model} ({record.row.where})" for record in records[:3]
    ]
    return "; ".join(shown) + (f"; and {len(records) - 3:,} more" if len(records) > 3 else "")
