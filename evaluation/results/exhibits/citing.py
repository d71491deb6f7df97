"""Whether answers cite official sources, and which sites they do cite."""

from collections import Counter, defaultdict

from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Action, Entry, of_count, of_share, proportion
from civi.exhibits.exhibit import Exhibit
from civi.formatting import percent
from civi.text import counted
from curation.models import Jurisdiction
from evaluation.measures import metrics
from evaluation.measures.facts import Array, RunFacts
from evaluation.results._warnings import over_pages
from evaluation.results.authority import RESAMPLES, Citations, citations_of, citing
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import EQUAL_WEIGHT, shortened
from evaluation.results.scope import Scope

OFTEN_CITED = 3
HOSTS_SHOWN = 20
NO_CITATIONS = "No answer here cites a URL. Run a model with search, or ask for sources in the run’s settings."


def hit_rate(scope: Scope, run: RunFacts) -> Entry:
    found = scope.authority.mean_ahr(run, scope.mask)
    entry = Entry(
        found.value,
        proportion,
        found.interval,
        found.n or None,
        scope.answers([run], behaviour="cites") if found.n else "",
    )
    return over_pages(entry, scope, [run], scope.mask & citing(run))


def hit_rates(scope: Scope) -> Exhibit:
    title, rows = "Citing official sources (meanAHR)", []
    for run in scope.headline:
        cites = metrics.rate(citing(run), run["scored"] & scope.mask)
        rows.append(
            [of_run(scope, run), hit_rate(scope, run), of_share(cites.value, scope.answers([run], behaviour="cites"))]
        )
    rows.sort(key=lambda row: (row[1].number is None, -(row[1].number or 0)))
    names = {run.name for run in scope.headline if scope.counts(run)}
    known = [
        (row[0].text, percent(row[1].number, 0)) for row in rows if row[1].number is not None and row[0].text in names
    ]
    if not known:
        return Exhibit(title, NO_CITATIONS)
    finding = "In the average answer of {}, {} of cited URLs are authoritative".format(*known[0])
    return Exhibit(
        title,
        finding + ("; for {} it is {}.".format(*known[-1]) if len(known) > 1 else "."),
        ["Model", "meanAHR", "Answers that cite a URL"],
        rows,
        chart=dots(rows, {"meanAHR": 1}, "meanAHR, with 95% bootstrap interval"),
        notes=[
            "A URL is authoritative if it belongs to the question’s own government or one above it. Answers that cite "
            f"nothing are left out. Intervals are 95% percentile bootstraps of questions, with {RESAMPLES:,} resamples."
        ],
        runs=scope.headline,
    )


def domains(scope: Scope) -> Exhibit:
    title, runs = "Most-cited domains", scope.models(scope.headline)
    cited: Counter[str] = Counter()
    official: Counter[str] = Counter()
    for run in runs:
        citations, authoritative = scope.authority.cited_as(run, "authoritative")
        in_view = scope.mask[citations.question]
        cited.update(citations.by_host(in_view))
        official.update(citations.by_host(in_view & authoritative))
    if not cited:
        return Exhibit(title, NO_CITATIONS)
    total, rows = cited.total(), []
    for host, urls in scope.start_of(cited.most_common(), HOSTS_SHOWN):
        url = scope.answers(runs, host=host)
        rows.append(
            [Entry(host), of_count(urls, url), of_share(urls / total, url), of_share(official[host] / urls, url)]
        )
    return Exhibit(
        title,
        f"{rows[0][0].text} is cited most, with {rows[0][2].text} of {counted(total, 'cited URL')} on "
        f"{counted(len(cited), 'host')}.",
        ["Host", "Cited URLs", "Share of all", "Authoritative for the question"],
        rows,
        notes=[EQUAL_WEIGHT, *shortened(len(rows), len(cited))],
        runs=runs,
    )


def _often_cited_without_a_rule(scope: Scope, runs: list[RunFacts]) -> set[str]:
    """A government's host need not look like one, as nhs.uk and muenchen.de do not."""
    cited: Counter[str] = Counter()
    for citations in map(citations_of, runs):
        cited.update(citations.by_host(scope.mask[citations.question]))
    often = (host for host, urls in cited.items() if urls >= OFTEN_CITED and "." in host)
    return {host for host in often if not scope.authority.rulebook.match(host)}


def _on_hosts(citations: Citations, hosts: set[str]) -> Array:
    import numpy as np

    return np.array([host in hosts for host in citations.hosts], dtype=bool)[citations.host]


def unclassified(scope: Scope) -> Exhibit:
    title, runs = "Unclassified hosts", scope.runs_in(scope.condition)
    asked_about: dict[str, Counter[int]] = defaultdict(Counter)
    often = _often_cited_without_a_rule(scope, runs)
    for run in runs:
        citations, unknown = scope.authority.cited_as(run, "unclassified")
        chosen = (unknown | _on_hosts(citations, often)) & scope.mask[citations.question]
        places = scope.questions.jurisdiction[citations.question[chosen]]
        for number, place in zip(citations.host[chosen].tolist(), places.tolist(), strict=True):
            asked_about[citations.hosts[number]][place] += 1
    if not asked_about:
        return Exhibit(
            title, "Nothing is waiting: every host that is cited often or looks like a government’s has a rule."
        )
    jurisdictions = scope.study.jurisdictions.select_related("parent__parent").in_bulk()
    hosts, rows = sorted(asked_about, key=lambda host: (-asked_about[host].total(), host)), []
    for host in scope.start_of(hosts, HOSTS_SHOWN):
        usual = jurisdictions[asked_about[host].most_common(1)[0][0]]
        cited = of_count(asked_about[host].total(), scope.answers(runs, host=host))
        rows.append(
            [
                Entry(host, url=f"{scope.study.url('curation:domains')}?q={host}"),
                cited,
                Entry(usual.full_name, actions=_rules(scope, host, usual)),
            ]
        )
    return Exhibit(
        title,
        f"{counted(len(hosts), 'host has', 'hosts have')} no rule, so citing "
        f"{'it' if len(hosts) == 1 else 'them'} does not count as authoritative.",
        ["Host", "Cited URLs", "Mostly cited for"],
        rows,
        notes=[
            f"Listed are hosts that look like a government’s, and any other cited at least {OFTEN_CITED} times.",
            "A host of any other government gets its rule under Domain rules.",
            *shortened(len(rows), len(hosts)),
        ],
        runs=runs,
    )


def _rules(scope: Scope, host: str, usual: Jurisdiction) -> list[Action]:
    owners = [*((f"Belongs to {place.name}", str(place.pk)) for place in usual.lineage), ("Not government", "")]
    return [
        Action(label, scope.url("dashboards:add-rule"), {"host": host, "jurisdiction": pk, "unless_ruled": ""})
        for label, pk in owners
    ]
