"""Accuracy against what an answer costs and how long it takes."""

from collections.abc import Callable

from civi.exhibits.charts.planes import scatter
from civi.exhibits.entries import Entry, of_rate
from civi.exhibits.exhibit import Exhibit
from civi.formatting import duration, money
from evaluation.measures import metrics
from evaluation.measures.facts import Array, RunFacts
from evaluation.models import Run
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import ACCURACY_AXIS, WILSON
from evaluation.results.scope import Scope


def cost(scope: Scope) -> Exhibit:
    return _against(scope, "cost", "cheapest", "for 1,000 answers", money, lambda run: run.spent("cost") * 1000)


def time(scope: Scope) -> Exhibit:
    return _against(scope, "time", "quickest", "for one answer", duration, lambda run: run.spent("seconds"))


def _against(
    scope: Scope, name: str, least: str, unit: str, show: Callable[[float], str], spent: Callable[[RunFacts], Array]
) -> Exhibit:
    title, rows, known = f"Accuracy against {name}", [], {}
    heading = f"{'Cost' if show is money else 'Seconds'} {unit}"
    for at, run in enumerate(scope.headline):
        amounts, url = spent(run)[scope.mask & (spent(run) >= 0)], scope.answers([run])
        rate, mean = metrics.accuracy(run, scope.mask), float(amounts.mean()) if len(amounts) else None
        amount = Entry(None, show) if mean is None else Entry(mean, show, n=len(amounts), url=url)
        rows.append([of_run(scope, run), of_rate(rate, url, with_n=True), amount])
        if mean is not None and rate.value is not None and scope.counts(run):
            known[at] = (mean, -rate.value)
    if not known:
        return Exhibit(title, f"No run here has recorded its {name}. Imported runs have none: start a run to see this.")
    for at, row in enumerate(rows):
        own = known.get(at)
        beaten = own and any(other != own and other[0] <= own[0] and other[1] <= own[1] for other in known.values())
        row.append(Entry(("Yes" if beaten else "No") if own else None))
    leaders = [at for at in known if known[at][1] == known[min(known)][1]]
    best, lowest = (rows[min(among, key=known.__getitem__)] for among in (leaders, known))
    standing = "joint" if len(leaders) > 1 else "the"
    finding = f"{best[0].text} is {standing} most accurate ({best[1].text}, at {best[2].text} {unit})"
    return Exhibit(
        title,
        f"{finding} and also the {least}."
        if best is lowest
        else f"{finding}, and {lowest[0].text} the {least} ({lowest[1].text}, at {lowest[2].text}).",
        ["Model", "Accuracy", heading, "Beaten on both"],
        rows,
        chart=scatter(rows, (2, heading), (1, ACCURACY_AXIS)),
        notes=[
            f"Means are over the answers whose {name} is known. A run with none is in the table alone.",
            *["Each RAG answer carries the whole of its search, though models share it and it is paid for once."]
            * (scope.condition == Run.Condition.RAG),
            WILSON,
        ],
        runs=scope.headline,
    )
