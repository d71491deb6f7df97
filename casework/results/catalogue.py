"""Every exhibit by its name in URLs and files, and the page that shows it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from casework.models import Case
from casework.results.exhibits import cells, grids, leaderboard, pairs, people
from casework.results.selection import Selection
from civi.exhibits.exhibit import Exhibit


@dataclass(frozen=True)
class Topic:
    """A tab of the results. Its name is its route's."""

    name: str
    label: str
    exhibits: dict[str, Callable[[Selection], Exhibit]]
    kinds: tuple[str, ...] = tuple(Case.Kind.values)


TOPICS = [
    Topic(
        "leaderboard",
        "Leaderboard",
        {"leaderboard": leaderboard.leaderboard, "people": people.people_and_models, "runs": leaderboard.all_runs},
    ),
    Topic("compare", "Comparisons", {"comparisons": pairs.comparisons, "repeats": pairs.repeats}),
    Topic("cases", "Cases", {"cases": grids.case_grid}),
    Topic("checks", "Checks", {"compounding": grids.compounding, "checks": grids.check_grid}),
    Topic("parts", "Scopes", {"scopes": leaderboard.by_scope, "functions": leaderboard.by_function}),
]
EXHIBITS = {slug: make for topic in TOPICS for slug, make in topic.exhibits.items()}


def add_topics(*topics: Topic) -> None:
    """Register results topics for a kind of case's own, before the routes are made."""
    TOPICS.extend(topics)
    EXHIBITS.update({slug: make for topic in topics for slug, make in topic.exhibits.items()})


def exhibit(slug: str, selection: Selection) -> Exhibit:
    made = EXHIBITS[slug](selection)
    warnings = (
        [*made.warnings, *cells.warnings(selection)] if slug not in ("runs", "scopes", "people") else made.warnings
    )
    return replace(made, slug=slug, basis=made.basis or selection.basis, warnings=warnings)


def reported(selection: Selection, kinds: list[str]) -> dict[str, list[Exhibit]]:
    """The exhibits that have rows, in a section for each kind of case."""
    sections = {}
    for kind in kinds:
        of_kind = selection.of_kind(kind)
        made = [exhibit(slug, of_kind) for topic in TOPICS if kind in topic.kinds for slug in topic.exhibits]
        if with_rows := [replace(one, slug=f"{kind}-{one.slug}") for one in made if one.rows]:
            sections[Case.Kind(kind).label] = with_rows
    return sections
