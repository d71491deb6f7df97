"""Questions that may be at fault themselves, and the list of gold answers."""

from civi.exhibits.entries import Action, Entry, of_count
from civi.exhibits.exhibit import Exhibit
from civi.text import counted
from evaluation.arise import Mode
from evaluation.measures import metrics
from evaluation.measures.facts import Array, RunFacts
from evaluation.results.exhibits.wording import NO_ANSWERS, NO_DIAGNOSIS, shortened
from evaluation.results.scope import Scope
from validation.models import Question

ROWS_SHOWN = 30


def _per_question(scope: Scope, runs: list[RunFacts], mark: str) -> Array:
    return metrics.per_question((run[mark] for run in runs), scope.mask)


def suspects(scope: Scope) -> Exhibit:
    title, runs = "Suspect questions", scope.diagnosed_models
    if not metrics.tally(runs, scope.mask, "diagnosed"):
        return Exhibit(title, NO_DIAGNOSIS)
    stuck, asked = (_per_question(scope, runs, mark) for mark in (Mode.COMPREHENSION, "scored"))
    ids, places = scope.questions.ids.tolist(), (2 * stuck > asked).nonzero()[0].tolist()
    if not places:
        return Exhibit(title, "No question is suspect: there is none that most models get wrong even with the source.")
    revised = set(scope.study.questions.exclude(revises=None).values_list("revises", flat=True))
    places.sort(key=lambda at: (ids[at] in revised, -stuck[at] / asked[at], -stuck[at]))
    shown = {ids[at]: at for at in scope.start_of(places, ROWS_SHOWN)}
    questions = Question.objects.only("code", "stem").in_bulk(shown)
    rows = [
        [
            Entry(questions[pk].code, url=scope.url("dashboards:question", pk)),
            Entry(questions[pk].stem),
            of_count(int(stuck[at]), scope.answers(runs, question=pk, mode=Mode.COMPREHENSION)),
            of_count(int(asked[at]), scope.answers(runs, question=pk)),
            Entry("Sent back or repaired")
            if pk in revised
            else Entry("", actions=[Action("Send back", scope.url("dashboards:send-back", pk), {"from": "suspects"})]),
        ]
        for pk, at in shown.items()
    ]
    return Exhibit(
        title,
        f"Most models get {counted(len(places), 'question')} wrong even with the source, so the fault may lie with "
        "the wording or the gold answer.",
        ["Id", "Question", "Models wrong with the source", "Models asked", "Validation"],
        rows,
        notes=[
            "A question that is sent back gets two fresh verdicts. This release and its results do not change.",
            *shortened(len(rows), len(places)),
        ],
        runs=runs,
    )


def gold_answers(scope: Scope) -> Exhibit:
    title, runs = "Questions and gold answers", scope.models(scope.headline)
    if not scope.mask.any():
        return Exhibit(title, NO_ANSWERS)
    right, asked = (_per_question(scope, runs, mark).tolist() for mark in ("right", "scored"))
    rows = []
    questions = scope.release.questions.filter(form=scope.form).order_by("pk")
    for at, question in enumerate(questions.only("code", "stem", "options", "answer", "reference")):
        if scope.mask[at]:
            gold = question.reference or "; ".join(
                f"{letter}. {text}" for letter, text in question.lettered_options if letter in question.answer
            )
            rows.append(
                [Entry(question.code), Entry(question.stem), Entry(gold), of_count(right[at]), of_count(asked[at])]
            )
    return Exhibit(
        title,
        "Keep these off the open web: a search agent that can find them can no longer be tested with them.",
        ["Id", "Question", "Gold answer", "Models right", "Models asked"],
        rows,
        runs=runs,
    )
