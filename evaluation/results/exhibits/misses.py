"""For governments: the official pages that agents fail to find, and the sites that they cite instead."""

from collections import Counter, defaultdict
from typing import NamedTuple

from civi.exhibits.entries import Entry, of_count, of_parts, of_rate
from civi.exhibits.exhibit import Exhibit
from civi.statistics.proportions import Rate
from civi.text import counted
from curation.models import Institution, Page
from evaluation.measures import metrics
from evaluation.measures.facts import Array, RunFacts
from evaluation.results.authority import citations_of
from evaluation.results.exhibits.wording import EQUAL_WEIGHT, NO_AGENTIC, WILSON, shortened
from evaluation.results.retrieval import retrieval_marks
from evaluation.results.scope import Scope

ROWS_SHOWN = 30
SITES_SHOWN, SITES_IN_FULL = 3, 10
COLUMNS = ["Misses", "Share of answers with search results", "Misses that ended wrong", "Cited instead"]
NOTES = [
    "A miss is an answer in which the model searched and the question’s page was not among the results.",
    "Beside each site is the number of misses that cite it.",
    WILSON,
    EQUAL_WEIGHT,
]


class _Misses(NamedTuple):
    rate: Rate
    wrong: int


def institutions(scope: Scope) -> Exhibit:
    title, runs = "Institutions whose pages agents miss", scope.models(scope.agentic)
    groups = _misses(scope, runs, scope.questions.institution, scope.mask)
    if not groups:
        return Exhibit(title, _no_misses(scope, runs))
    shown = scope.start_of(list(groups), ROWS_SHOWN)
    known = Institution.objects.select_related("jurisdiction").in_bulk(shown)
    sites, rows = _sites(scope, runs, scope.questions.institution, shown, scope.mask), []
    for pk in shown:
        url = scope.url("dashboards:institutions", institution=pk) + "#missed-pages"
        name = Entry(known[pk].name, url=url, note=known[pk].jurisdiction.name)
        rows.append([name, *_entries(scope, runs, groups[pk], sites[pk], institution=pk)])
    return Exhibit(
        title,
        f"The most misses, {rows[0][1].text}, fall on the pages of {rows[0][0].text}.",
        ["Institution", *COLUMNS],
        rows,
        notes=[*NOTES, *shortened(len(rows), len(groups))],
        runs=runs,
    )


def missed_pages(scope: Scope) -> Exhibit:
    title, runs, within = "Official pages that agents miss", scope.models(scope.agentic), scope.mask
    if chosen := released_institutions(scope).get(scope.query.get("institution", "")):
        title, within = f"{title}: {chosen.name}", within & (scope.questions.institution == chosen.pk)
    groups = _misses(scope, runs, scope.questions.page, within)
    if not groups:
        return Exhibit(title, _no_misses(scope, runs))
    shown = scope.start_of(list(groups), ROWS_SHOWN)
    pages = Page.objects.select_related("institution").in_bulk(shown)
    sites = _sites(scope, runs, scope.questions.page, shown, within)
    rows = [
        [
            Entry(str(pages[pk]), note=pages[pk].url if pages[pk].title else ""),
            Entry(pages[pk].institution.name),
            *_entries(scope, runs, groups[pk], sites[pk], source=pk),
        ]
        for pk in shown
    ]
    return Exhibit(
        title,
        f"Agents miss {counted(len(groups), 'page')} at least once, and “{rows[0][0].text}” most often.",
        ["Page", "Institution", *COLUMNS],
        rows,
        notes=[*NOTES, *shortened(len(rows), len(groups))],
        runs=runs,
    )


def released_institutions(scope: Scope) -> dict[str, Institution]:
    ids = set(scope.questions.institution[scope.mask].tolist())
    found = Institution.objects.filter(pk__in=ids).select_related("jurisdiction").order_by("name")
    return {str(institution.pk): institution for institution in found}


def _no_misses(scope: Scope, runs: list[RunFacts]) -> str:
    if any((retrieval_marks(run, scope.gold_pages)["gold_found"] & scope.mask).any() for run in runs):
        return "No search here has missed its page."
    return "No answer here has search results on record." if metrics.tally(runs, scope.mask, "scored") else NO_AGENTIC


def _missed(scope: Scope, run: RunFacts) -> Array:
    return retrieval_marks(run, scope.gold_pages)["gold_missed"]


def _misses(scope: Scope, runs: list[RunFacts], group: Array, within: Array) -> dict[int, _Misses]:
    """For each group of questions with a miss, most misses first."""
    import numpy as np

    ids, places = np.unique(group, return_inverse=True)
    found, missed, wrong = (
        np.bincount(places, metrics.per_question(masks, within)).astype(int).tolist()
        for masks in (
            (retrieval_marks(run, scope.gold_pages)["gold_found"] for run in runs),
            (_missed(scope, run) for run in runs),
            (_missed(scope, run) & run["wrong"] for run in runs),
        )
    )
    order = sorted((at for at in range(len(ids)) if missed[at]), key=lambda at: (-missed[at], -wrong[at]))
    return {int(ids[at]): _Misses(Rate(missed[at], missed[at] + found[at]), wrong[at]) for at in order}


def _sites(
    scope: Scope, runs: list[RunFacts], group: Array, shown: list[int], within: Array
) -> dict[int, Counter[str]]:
    """For each group that is shown, how many of its misses cite each host."""
    import numpy as np

    sites: dict[int, Counter[str]] = defaultdict(Counter)
    owners, wanted = group.tolist(), within & np.isin(group, shown)
    for run in runs:
        cited = citations_of(run)
        chosen = (_missed(scope, run) & wanted)[cited.question]
        citing = zip(cited.question[chosen].tolist(), cited.host[chosen].tolist(), strict=True)
        for place, host in dict.fromkeys(citing):
            sites[owners[place]][cited.hosts[host]] += 1
    return sites


def _entries(scope: Scope, runs: list[RunFacts], misses: _Misses, sites: Counter[str], **owner: int) -> list[Entry]:
    def url(**filters: str) -> str:
        return scope.answers(runs, behaviour="gold_missed", **owner, **filters)

    commonest = sites.most_common(SITES_IN_FULL if scope.in_full else SITES_SHOWN)
    return [
        of_count(misses.rate.k, url()),
        of_rate(misses.rate, url(), with_n=True),
        of_count(misses.wrong, url(outcome="wrong")),
        of_parts([Entry(f"{host} ({answers:,})", url=url(host=host)) for host, answers in commonest], "Nothing"),
    ]
