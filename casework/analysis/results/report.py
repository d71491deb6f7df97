"""The `analysis` section of the JSON report."""

from typing import Any

from casework.analysis.results import measures
from casework.analysis.results.failures import KINDS, OTHERS
from casework.analysis.results.findings import FACTS, marked
from casework.analysis.results.measures import Estimate, MemoryPair
from casework.results import figures
from casework.results.figures import Outcome
from casework.results.selection import Selection, Setup

_Json = dict[str, Any]


def section(selection: Selection) -> _Json:
    return {
        "tasks": len(selection.cases),
        "contracts": len({case.family for case in selection.cases.values()}),
        "models": [_model(selection, setup) for setup in selection.setups],
        "memory_gains": list(map(_gain, measures.memory_pairs(selection))),
    }


def _estimate(estimate: Estimate) -> _Json | None:
    if not estimate:
        return None
    interval = estimate.interval and list(estimate.interval)
    return {"value": estimate.value, "ci": interval, "n": estimate.n, "contracts": estimate.clusters}


def _scores(outcomes: list[Outcome]) -> _Json:
    decided = figures.decided(outcomes)
    return {
        "mean_score": _estimate(figures.resampled((one.family, one.score) for one in decided)),
        "pass_rate": _estimate(figures.resampled((one.family, one.passed) for one in decided)),
    }


def _model(selection: Selection, setup: Setup) -> _Json:
    run, contracts = setup.runs[0], measures.one_per_contract(selection, setup)
    shares = {
        "wrong_refusals": measures.share_marked(selection, setup.outcomes, "wrong_refusal", "answerable"),
        "missed_refusals": measures.share_marked(selection, setup.outcomes, "missed_refusal", "unanswerable"),
        "same_verdict_across_framings": measures.share_marked(selection, contracts, "same_verdict", "framed"),
        "same_outcome_across_framings": measures.share_marked(selection, contracts, "same_outcome", "outcomes_given"),
        "result_figures_traced": measures.share_supported(selection, setup, "result"),
        "brief_figures_traced": measures.share_supported(selection, setup, "brief"),
    }
    return {
        "name": setup.name,
        "model": run.model,
        "memory": run.memory,
        "built_in": setup.built_in,
        **_scores(setup.outcomes),
        **{
            f"by_{fact}": {
                value: _scores(setup.on(codes)) for value, codes in measures.tasks_by(selection, fact).items()
            }
            for fact in FACTS
        },
        **{name: _estimate(estimate) for name, estimate in shares.items()},
        "failures": {kind: len(marked(selection, setup.outcomes, kind)) for kind in KINDS | OTHERS},
    }


def _gain(pair: MemoryPair) -> _Json:
    named = {"mean_score": "score", "pass_rate": "passed"} | {name: name for name in ("tokens", "tool_calls", "cost")}
    paired = {name: vars(pair.paired(measure)) for name, measure in named.items()}
    return {"name": pair.without.name, "model": pair.without.runs[0].model, "memory": pair.memory} | {
        name: {side: _estimate(estimate) for side, estimate in sides.items()} for name, sides in paired.items()
    }
