"""Three checks on the diagnosis itself. None of them changes a label."""

from collections.abc import Callable, Sequence

from civi.exhibits.entries import Entry, of_count, of_rate, of_share
from civi.exhibits.exhibit import Exhibit
from civi.statistics.proportions import Rate
from civi.text import counted
from evaluation.arise import Mode
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.measures.metrics import tally
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import EQUAL_WEIGHT, NO_DIAGNOSIS, WILSON
from evaluation.results.scope import Scope


def _table(
    scope: Scope, runs: list[RunFacts], row: Callable[[list[RunFacts]], list[Entry]]
) -> tuple[list[list[Entry]], list[Entry]]:
    """A row for each run, and the pooled row."""
    return [[of_run(scope, run), *row([run])] for run in runs], [Entry("Pooled"), *row(scope.models(runs))]


def _count(scope: Scope, runs: Sequence[RunFacts], **marks: str) -> Entry:
    return of_count(tally(runs, scope.mask, *marks.values()), scope.answers(runs, **marks))


def _diagnosed(scope: Scope) -> list[RunFacts]:
    """Those whose every diagnosed failure has its mode. Empty unless one of them counts."""
    runs = [run for run in scope.agentic if tally([run], scope.mask, "diagnosed")]
    runs = [run for run in runs if not tally([run], scope.mask, Mode.UNATTRIBUTED)]
    return runs if scope.models(runs) else []


def _nothing_to_check(scope: Scope) -> str:
    unattributed = tally(scope.agentic, scope.mask, Mode.UNATTRIBUTED)
    return "This check needs a system that reports what it retrieved." if unattributed else NO_DIAGNOSIS


def evidence(scope: Scope) -> Exhibit:
    title, runs = "Was the evidence shown?", _diagnosed(scope)
    if not runs:
        return Exhibit(title, _nothing_to_check(scope))
    behaviours = {
        "Quote shown": "evidence_shown",
        "Quote not shown": "evidence_not_shown",
        "Can’t tell": "evidence_unknown",
    }

    def row(own: list[RunFacts]) -> list[Entry]:
        logged = tally(own, scope.mask, "diagnosed") > tally(own, scope.mask, "evidence_unknown")
        return [
            _count(scope, own, mode=Mode.GROUNDING),
            *[_count(scope, own, mode=Mode.GROUNDING, behaviour=behaviour) for behaviour in behaviours.values()],
            _count(scope, own, mode=Mode.RETRIEVAL, behaviour="evidence_shown") if logged else of_count(None),
        ]

    rows, pooled = _table(scope, runs, row)
    shown, truncated = (int(entry.number or 0) for entry in pooled[2:4])
    return Exhibit(
        title,
        f"Truncation, where no excerpt held a supporting quote, explains {truncated:,} of "
        f"{counted(shown + truncated, 'grounding failure')} that can be checked."
        if shown + truncated
        else "No grounding failure has logged excerpts and a quote to look for.",
        ["Model", "Grounding failures", *behaviours, "Retrieval failures shown the quote elsewhere"],
        rows,
        [pooled],
        notes=["Imported answers have no excerpts, and some questions have no quote.", EQUAL_WEIGHT],
        runs=runs,
    )


def cited_rule(scope: Scope) -> Exhibit:
    title, runs = "Retrieved or cited?", _diagnosed(scope)
    if not runs:
        return Exhibit(title, _nothing_to_check(scope))
    rules = {"": (Mode.RETRIEVAL, Mode.GROUNDING), ", if cited": ("retrieval_if_cited", "grounding_if_cited")}

    def bound(own: list[RunFacts], retrieval: str) -> Entry:
        modes = [Mode.SEARCH_BYPASS, retrieval]
        rate = Rate(sum(tally(own, scope.mask, mode) for mode in modes), tally(own, scope.mask, "diagnosed"))
        return of_rate(rate, scope.answers(own, mode=modes), with_n=True)

    def row(own: list[RunFacts]) -> list[Entry]:
        return [
            entry
            for retrieval, grounding in rules.values()
            for entry in (_count(scope, own, mode=retrieval), _count(scope, own, mode=grounding), bound(own, retrieval))
        ]

    rows, pooled = _table(scope, runs, row)
    models = scope.models(runs)
    as_defined, if_cited = (
        of_share(
            metrics.mean(bound([run], retrieval).number for run in metrics.well_diagnosed(models, scope.mask)),
            bound(models, retrieval).url,
        )
        for retrieval, _ in rules.values()
    )
    blank = [Entry(""), Entry("")]
    return Exhibit(
        title,
        "Asking whether the source page was cited, not whether it was retrieved, takes the mean retrieval-bound share "
        f"from {as_defined.text} to {if_cited.text}.",
        ["Model", *(f"{name}{rule}" for rule in rules for name in ("Retrieval", "Grounding", "Retrieval-bound"))],
        rows,
        [pooled, [Entry("Mean over models"), *blank, as_defined, *blank, if_cited]],
        notes=["The CIVI paper says “retrieved”; its authors’ code tests “cited”.", WILSON, EQUAL_WEIGHT],
        runs=runs,
    )


def retry_control(scope: Scope) -> Exhibit:
    title = "Would asking again have been enough?"
    runs = [run for run in scope.agentic if (scope.mask & (run["retry_right"] | run["retry_wrong"])).any()]
    if not scope.models(runs):
        return Exhibit(title, "No failure has been asked again unchanged. Add the retry control when you diagnose.")

    def row(own: list[RunFacts]) -> list[Entry]:
        right, wrong = tally(own, scope.mask, "retry_right"), tally(own, scope.mask, "retry_wrong")
        lasting = Rate(*(tally(own, scope.mask, "retry_wrong", mark) for mark in ("retrieval_bound", "diagnosed")))
        if tally(own, scope.mask, "retry_wrong", Mode.UNATTRIBUTED):
            lasting = Rate(0, 0)
        return [
            _count(scope, own, outcome="wrong"),
            of_count(right + wrong, scope.answers(own, behaviour=["retry_right", "retry_wrong"])),
            of_rate(Rate(right, right + wrong), scope.answers(own, behaviour="retry_right")),
            of_rate(lasting, scope.answers(own, mode="retrieval_bound", behaviour="retry_wrong"), with_n=True),
        ]

    rows, pooled = _table(scope, runs, row)
    return Exhibit(
        title,
        f"Asked again unchanged, {pooled[3].text} of the failures retried ({pooled[2].text}) turn right: those are "
        "noise, not cured by the source.",
        ["Model", "Failures", "Retried", "Turned right", "Retrieval-bound, of those still wrong"],
        rows,
        [pooled],
        notes=[WILSON, EQUAL_WEIGHT],
        runs=runs,
    )
