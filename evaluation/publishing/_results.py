"""A release's results for a static site."""

from collections.abc import Collection
from dataclasses import replace

from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import of_rate
from civi.exhibits.exhibit import Exhibit
from civi.publishing.publishers import Results
from civi.text import counted
from evaluation.measures import metrics
from evaluation.publishing._dataset import METHOD
from evaluation.results import catalogue
from evaluation.results._warnings import over_pages
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import ACCURACY_AXIS, WILSON
from evaluation.results.methods import HIDDEN_RUNS, methods
from evaluation.results.scope import Scope, scopes_of
from validation.models import Form, Release

# Any other exhibit names questions, pages or cited hosts, or has not been checked for that.
_PUBLIC = """grades matched conditions search-rates skipping levels countries languages functions cells mean-ahr cost
    time stability runs failure-modes remedies flow modes-by-level modes-by-country modes-by-language
    modes-by-function evidence cited-rule retry-control"""
_SOURCES = f"The questions rest on official pages, which stay under their publishers’ terms. {METHOD}"


def results(release: Release, held_back: Collection[int]) -> list[Results]:
    return [_of_form(scope, boards, held_back) for scope in scopes_of(release) if (boards := _leaderboards(scope))]


def _leaderboards(scope: Scope) -> list[Exhibit]:
    """One for each condition."""
    labels, boards = scope.choices["condition"], []
    for condition in sorted(labels, key=lambda condition: condition != scope.condition):
        board = catalogue.exhibit("leaderboard", Scope(scope.release, {"form": scope.form, "condition": condition}))
        if board.rows:
            boards.append(replace(board, title=f"{board.title}: {labels[condition]}", slug=f"{board.slug}-{condition}"))
    return boards


def _of_form(scope: Scope, boards: list[Exhibit], held_back: Collection[int]) -> Results:
    others = [one for section in catalogue.reported(scope).values() for one in section if one.slug in _PUBLIC.split()]
    hidden = f"{counted(len(scope.hidden_runs), 'run is', 'runs are')} hidden from these results."
    paragraphs = [(name, hidden if name == HIDDEN_RUNS else text) for name, text in methods(scope.study, scope)]
    size = counted(scope.release.size_of(scope.form), f"{Form(scope.form).label.lower().replace(' ', '-')} question")
    return Results(
        slug="open-questions" if scope.form == Form.OPEN else "questions",
        title="Open questions" if scope.form == Form.OPEN else "Search questions",
        summary=f"Do AI search agents give people correct government information? Release {scope.release.name} "
        f"has {size}.",
        exhibits=[*boards, *_by_split(scope, held_back), *others],
        methods=[*paragraphs, ("Sources", _SOURCES)],
    )


def _by_split(scope: Scope, held_back: Collection[int]) -> list[Exhibit]:
    held = scope.questions.among(held_back)
    if not held.any() or held.all():
        return []
    rows = [
        [
            of_run(scope, run),
            *(
                over_pages(of_rate(metrics.accuracy(run, part), with_n=True), scope, [run], part)
                for part in (~held, held)
            ),
        ]
        for run in scope.headline
    ]
    made = Exhibit(
        "Published and held-back questions",
        "Compare a score on the published data set with the first column, not with the leaderboard.",
        ["Model", "Published", "Held back"],
        rows,
        chart=dots(rows, {"Published": 1, "Held back": 2}, ACCURACY_AXIS),
        notes=[WILSON, "The two parts have different pages, so a gap may be chance."],
        runs=scope.headline,
    )
    return [catalogue.described(made, "held-back", scope)]
