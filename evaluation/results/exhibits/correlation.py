"""Whether meanAHR or accuracy ranks models as some outside score does."""

from civi.errors import Refused
from civi.exhibits.charts.planes import scatter
from civi.exhibits.entries import Entry, of_rate, p_value
from civi.exhibits.exhibit import Exhibit
from civi.formatting import decimal
from civi.statistics.comparisons import Correlation, kendall, spearman
from evaluation.measures import metrics
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.citing import hit_rate
from evaluation.results.outside_scores import read_scores
from evaluation.results.scope import Scope


def correlation(scope: Scope) -> Exhibit:
    title, runs = "Agreement with an outside ranking", scope.models(scope.headline)
    by_accuracy = scope.query.get("metric") == "accuracy"
    metric, heading = ("accuracy", "Accuracy") if by_accuracy else ("meanAHR", "meanAHR")
    try:
        scores = read_scores(scope.query.get("scores", ""), {run.run.model for run in scope.all_runs})
    except Refused as refusal:
        return Exhibit(title, str(refusal))
    rows = {}
    for run in (run for run in runs if run.run.model in scores):
        accuracy = of_rate(metrics.accuracy(run, scope.mask), scope.answers([run]), with_n=True)
        if (ours := accuracy if by_accuracy else hit_rate(scope, run)).number is not None:
            rows[run] = [of_run(scope, run), Entry(scores[run.run.model], "{:g}".format), ours]
    xs, ys = ([row[at].number or 0 for row in rows.values()] for at in (1, 2))
    rho, tau = spearman(xs, ys), kendall(xs, ys)
    if not (rho and tau):
        return Exhibit(
            title,
            f"Give scores for at least three models whose {metric} is known, and that do not all tie. "
            f"Models with both figures so far: {len(rows)}.",
        )
    axis = f"Pasted score (ρ = {decimal(rho.value)}, τ = {decimal(tau.value)}, n = {rho.n})"
    left_out = ", ".join(run.name for run in runs if run not in rows)
    return Exhibit(
        title,
        f"Over {rho.n} models, {metric} and the pasted scores have Spearman’s ρ = {_stated(rho)} and "
        f"Kendall’s τ = {_stated(tau)}.",
        ["Model", "Pasted score", heading],
        list(rows.values()),
        chart=scatter(list(rows.values()), (1, axis), (2, f"{heading}, with 95% interval")),
        notes=["The p-values are two-sided.", *[f"Left out for want of either figure: {left_out}."] * bool(left_out)],
        runs=list(rows),
        constants={"Spearman’s ρ": rho.value, "ρ, p": rho.p_value, "Kendall’s τ": tau.value, "τ, p": tau.p_value},
    )


def _stated(found: Correlation) -> str:
    p = p_value(found.p_value)
    return f"{decimal(found.value)} (p {p if p.startswith('<') else f'= {p}'})"
