"""Writing answers. A failure's row also holds what happened when it was asked again."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from civi.models import Member, Study
from civi.packing import unpack
from civi.tables import Words
from evaluation import arise
from evaluation.files._answer_details import DETAILS, AnswerDetails
from evaluation.judging.agreement import people_grades
from evaluation.models import Answer, Run
from validation.files.finding import QUESTION_COLUMNS, QuestionColumns, first_written
from validation.models import Release

READINGS = ("rule_letters", "extractor_letters", "corrected_letters")
EVIDENCE = ("gold_retrieved", "gold_cited", "evidence_shown")
JUDGED = ("grade", "wrong_claim", "judge_reason")
TOKENS = ("prompt_tokens", "completion_tokens")
_STORED = ("correct", "searched", "cited", "cut_off", *TOKENS, "cost", "seconds", "served_by")
_SUBSET = ("subset", "subset_size", "subset_seed")
COLUMNS = (
    *QUESTION_COLUMNS,
    *("model", "condition", "letters", "gold", "correct", "searched", "mode", "reply", "queries", "retrieved", "cited"),
    *(*READINGS, "cut_off", *TOKENS, "cost", "seconds", "served_by", *EVIDENCE, "injected", "retry"),
    *("run", "search", "repeat", *_SUBSET, "extractor", "prompt_version", "settings", "label", "started_at", "agent"),
    *("form", "reference", "judge", *JUDGED, "audit_grade", *DETAILS),
)
_CHUNK = 200


def run_columns(run: Run) -> dict[str, Any]:
    subset = (run.subset.name, run.subset.size, run.subset.seed) if run.subset else (None, None, None)
    return {
        **{name: getattr(run, name) or None for name in ("model", "condition", "search", "repeat")},
        **dict(zip(_SUBSET, subset, strict=True)),
        **{"extractor": run.extractor or None, "prompt_version": run.prompt_version or None},
        "settings": dict(sorted(run.settings.items())),
        **{"label": run.label or None, "started_at": run.started_at, "agent": run.agent_digest or None},
        **{"form": run.form, "judge": run.judge or None},
    }


def main_runs(release: Release) -> list[Run]:
    """Files number them in this order, those with answers first: a run without any leaves no gap in the rows."""
    runs = release.runs.filter(parent=None).select_related("subset")
    return list(runs.order_by(Exists(Answer.objects.filter(run=OuterRef("pk"))).desc(), "pk"))


def answer_rows(
    study: Study, release: Release, member: Member | None = None, *, detailed: bool = True
) -> Iterator[dict[str, Any]]:
    """A bundle's are not `detailed`: it holds only what can be verified against its traces."""
    details = AnswerDetails(release) if detailed else None
    question_columns = QuestionColumns(study, release)
    audited = people_grades(release.pk) if release.open_size else {}
    for number, run in enumerate(main_runs(release), start=1):
        shared = run_columns(run) | {"run": number}
        for answer, follow_ups in with_follow_ups(run):
            by_person = {"audit_grade": audited[answer.pk].grade if answer.pk in audited else None}
            row = _answer_row(run, answer, follow_ups, question_columns) | shared | by_person
            yield row | details(run, answer, row) if details else row


def _answer_row(run: Run, answer: Answer, follow_ups: dict[str, Answer], columns: QuestionColumns) -> dict[str, Any]:
    question, diagnosis, mode = answer.question, getattr(answer, "diagnosis", None), None
    if run.may_search and not answer.correct:
        mode = arise.classify(
            injected_correct=follow_ups["injected"].correct if "injected" in follow_ups else None,
            searched=answer.searched,
            gold_retrieved=getattr(diagnosis, "gold_retrieved", None),
        ).value
    return {
        **columns(question.code, question.jurisdiction_id),
        **_reply_columns(answer),
        "gold": Words(question.answer) or None,
        "reference": question.reference or None,
        "mode": mode,
        **{name: getattr(diagnosis, name, None) for name in EVIDENCE},
        **{name: _reply_columns(follow_ups[name]) if name in follow_ups else None for name in ("injected", "retry")},
    }


def with_follow_ups(run: Run) -> Iterator[tuple[Answer, dict[str, Answer]]]:
    """Each answer with its "injected" and "retry" answers, a few at a time, because traces are bulky."""
    judged = ["run", "judgements"] if run.is_open else []
    replies = Answer.objects.select_related("trace").prefetch_related(*judged)
    answers = replies.select_related("diagnosis", "question")
    answers = answers.defer("question__stem", "question__options", "question__quotes")
    names = {child.pk: "retry" if child.condition == run.condition else "injected" for child in run.children.all()}
    in_order = list(run.answers.order_by(first_written("question__")).values_list("pk", flat=True))
    for start in range(0, len(in_order), _CHUNK):
        by_id = answers.in_bulk(ids := in_order[start : start + _CHUNK])
        chunk = [by_id[pk] for pk in ids]
        follow_ups: dict[int, dict[str, Answer]] = {answer.question_id: {} for answer in chunk}
        for other in replies.filter(run__in=names, question__in=follow_ups).order_by("run"):
            follow_ups[other.question_id][names[other.run_id]] = other
        for answer in chunk:
            if not hasattr(answer, "diagnosis"):  # Its injected answer means nothing without the evidence.
                follow_ups[answer.question_id].pop("injected", None)
            yield answer, follow_ups[answer.question_id]


def _reply_columns(answer: Answer) -> dict[str, Any]:
    trace, judgement = unpack(answer.trace.packed), answer.judgement
    return {
        "reply": answer.trace.reply,
        "queries": trace.get("queries")
        or [search["query"] for search in trace.get("searches", []) if search["query"] and "fetch" not in search],
        "retrieved": trace["retrieved"],
        **{name: _letters(getattr(answer, name)) for name in ("letters", *READINGS)},
        **{name: getattr(answer, name) for name in _STORED},
        "grade": answer.grade,
        "wrong_claim": (judgement and judgement.wrong_claim) or None,
        "judge_reason": (judgement and judgement.reason) or None,
    }


def _letters(letters: str | None) -> list[str] | None:
    """No selection is `[]`, so that a table tells it from no reading, which is an empty cell."""
    return None if letters is None else Words(letters) if letters else []
