"""A release's results for a static site."""

from collections.abc import Collection

from casework.models import Case, CaseRelease
from casework.publishing._dataset import CITY_SOURCES
from casework.results import catalogue
from casework.results.exhibits import cells
from casework.results.report import METHODS
from casework.results.selection import Selection, select
from civi.exhibits.charts.rows import dots
from civi.exhibits.exhibit import Exhibit
from civi.publishing.publishers import Results

# Any other exhibit names cases, checks or hidden runs, or has not been checked for that. Even which built-in agent
# passed a task tells whether that task needs a refusal.
_PUBLIC = """leaderboard people comparisons repeats compounding by-capability by-city by-framing by-outcome
    by-difficulty memory-gain memory-cost refusals framings failures figures"""
_PAGES = {
    "office": ("Office assignments", "Can an agent finish a government office’s assignment from its records?"),
    "analysis": ("Data analysis", "Can an agent answer questions from a city’s data, and refuse where it cannot?"),
}


def results(release: CaseRelease, held_back: Collection[str]) -> list[Results]:
    whole = select(release, in_full=True)
    parts = [whole.of_kind(kind) for kind in whole.kinds]
    return [_of_kind(part, held_back) for part in parts if any(setup.decided_cases for setup in part.setups)]


def _of_kind(selection: Selection, held_back: Collection[str]) -> Results:
    for number, people in enumerate(selection.people, 1):
        people.baseline.name = f"Baseline {number}"  # Its own may name someone. It is not saved.
    slugs = [slug for topic in catalogue.TOPICS if selection.kind in topic.kinds for slug in topic.exhibits]
    board, *others = (catalogue.exhibit(slug, selection) for slug in _PUBLIC.split() if slug in slugs)
    published = set(selection.cases).difference(held_back)
    by_split = [_by_split(selection, published)] if 0 < len(published) < len(selection.cases) else []
    title, question = _PAGES[selection.kind]
    has_real_cities = selection.kind == Case.Kind.ANALYSIS and not selection.release.study.is_demo
    return Results(
        slug=selection.kind,
        title=title,
        summary=f"{question} {selection.basis}",
        exhibits=[one for one in (board, *by_split, *others) if one.rows],
        methods=[*METHODS, *[("Data", CITY_SOURCES)] * has_real_cities],
    )


def _by_split(selection: Selection, published: set[str]) -> Exhibit:
    parts = (published, selection.cases.keys() - published)
    rows = [
        [cells.of_setup(selection, setup), *(cells.of_pass_rate(selection, setup.on(part), setup) for part in parts)]
        for setup in selection.setups
    ]
    return Exhibit(
        "Published and held-back cases",
        "Compare a pass rate on the published data set with the first column, not with the leaderboard.",
        ["Model", "Published", "Held back"],
        rows,
        chart=dots(rows, {"Published": 1, "Held back": 2}, cells.AXIS),
        notes=[cells.intervals(selection), f"The parts have different {selection.cluster[1]}, so a gap may be chance."],
        basis=selection.basis,
        slug="held-back",
        warnings=cells.warnings(selection),
    )
