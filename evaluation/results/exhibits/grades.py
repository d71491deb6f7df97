"""How the judge graded the replies to open questions."""

from civi.exhibits.entries import of_count, of_rate
from civi.exhibits.exhibit import Exhibit
from civi.formatting import percent
from civi.text import counted
from evaluation.measures import metrics
from evaluation.results import run_groups
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import WILSON
from evaluation.results.scope import Scope

GRADE_MARKS = {"right": "right", "incomplete": "incomplete", "wrong": "wrong_claim", "declined": "declined"}
"""Each grade's mark. The mark `wrong` is on every answer that is not right."""


def grades(scope: Scope) -> Exhibit:
    title = "Grades"
    runs = [run for run in scope.headline if run.run.is_open and metrics.tally([run], scope.mask, "scored")]
    if not runs:
        return Exhibit(title, "No reply to an open question is graded here yet. Start a run, or widen the filters.")
    rates = [
        {mark: metrics.rate(run[mark], run["scored"] & scope.mask) for mark in GRADE_MARKS.values()} for run in runs
    ]
    rows = [
        [
            of_run(scope, run),
            *(of_rate(rate, scope.answers([run], outcome=mark)) for mark, rate in own.items()),
            of_count(own["right"].n, scope.answers([run])),
        ]
        for run, own in zip(runs, rates, strict=True)
    ]
    [latest] = run_groups.one_per_model(run for run in runs if run.run.model == runs[0].run.model)
    first = rates[runs.index(latest)]
    return Exhibit(
        title,
        f"Of {counted(first['right'].n, 'reply', 'replies')} by {latest.name}, {percent(first['wrong_claim'].value)} "
        f"make a wrong claim, {percent(first['incomplete'].value)} are incomplete and "
        f"{percent(first['declined'].value)} decline.",
        ["Model", *map(str.capitalize, GRADE_MARKS), "Scored"],
        rows,
        notes=[f"Only a right reply counts towards accuracy. {WILSON} They do not allow for the judge’s own errors."],
        runs=runs,
    )
