"""The report's figures that drew on several runs, whether or not a run was built in or had barely started."""

import json
from collections.abc import Callable, Hashable, Mapping
from statistics import fmean
from typing import Any

from civi.grouping import grouped

_Json = dict[str, Any]

_SEARCH_SETTINGS = {"excerpt_characters", "max_rounds", "max_urls", "rag_results", "results_per_query"}
_MODES = ("search_bypass", "retrieval", "grounding", "comprehension")

REPORT_KEYS = frozenset(
    """
    study demo release questions validation n accepted raw_agreement kappa ac1 alpha human_baseline participants mean sd
    mean_ci retrieval_bound pooled runs model condition name subset repeat search imported built_in scored unscored
    correct no_selection unread cut_off accuracy accuracy_ci accuracy_ci_clustered matched_accuracy matched_scored
    mean_ahr mean_ahr_ci by_country by_level federal state local by_function search_rate search_rate_by_level
    no_search_accuracy delta_skip closed_book_run asked_alike arise search_bypass retrieval grounding comprehension
    undiagnosed
    """.split()  # noqa: SIM905
)
"""Every key that a report had, at any depth, but for the names of places and functions."""


def report_as_pooled(report: _Json, protocol: _Json, scores: Mapping[int, Mapping[int, bool]]) -> _Json:
    """Today's report with those figures put back. `scores` says, by run and question, whether the answer is right."""
    runs = [summary | run for summary, run in zip(report["runs"], protocol["runs"], strict=True)]
    for run, summary in zip(runs, report["runs"], strict=True):
        run |= {"scores": scores.get(run["run"], {}), "asked": set(run["subset_questions"] or [])}
        run["asked"] = run["asked"] or set(range(1, report["questions"] + 1))
        run["summary"] = summary
    return report | {
        "retrieval_bound": _retrieval_bound([run for run in runs if run["condition"] == "agentic"]),
        "runs": [run["summary"] | (_skipping(run, runs) if run["condition"] == "agentic" else {}) for run in runs],
    }


def _fullest(runs: list[_Json], key: Callable[[_Json], Hashable]) -> list[_Json]:
    best = [min(group, key=lambda run: (-run["scored"], run["repeat"])) for group in grouped(runs, key).values()]
    return [run for run in runs if run in best]


def _retrieval_bound(agentic: list[_Json]) -> _Json:
    setup = ("model", "search", "prompt_version", "imported", "settings")
    runs = _fullest(agentic, lambda run: json.dumps([run[name] for name in setup]))
    diagnosed = [run for run in runs if any(run["arise"][mode] for mode in _MODES)]
    counts = [[run["arise"][mode] for mode in _MODES] for run in _fullest(diagnosed, lambda run: run["model"])]
    if not counts:
        return {"pooled": None, "mean": None}
    return {
        "pooled": sum(sum(own[:2]) for own in counts) / sum(map(sum, counts)),
        "mean": fmean(sum(own[:2]) / sum(own) for own in counts),
    }


def _asked_alike(first: _Json, second: _Json) -> bool:
    names = (first["settings"].keys() | second["settings"].keys()) - _SEARCH_SETTINGS
    same_settings = all(first["settings"].get(name) == second["settings"].get(name) for name in names)
    return same_settings and first["prompt_version"] == second["prompt_version"]


def _skipping(run: _Json, runs: list[_Json]) -> _Json:
    def likeness(other: _Json) -> tuple[int, ...]:
        same = (other[name] == run[name] for name in ("search", "subset", "settings", "repeat"))
        return other["subset"] in (None, run["subset"]), _asked_alike(run, other), *same, other["scored"]

    own = (other for other in runs if (other["model"], other["condition"]) == (run["model"], "closed-book"))
    if not (closed_book := max((other for other in own if other["scored"]), key=likeness, default=None)):
        return {"delta_skip": None, "closed_book_run": None}
    scores = [right for number, right in closed_book["scores"].items() if number in run["asked"]]
    defined = scores and run["no_search_accuracy"] is not None and run["asked"] <= closed_book["asked"]
    return {
        "delta_skip": run["no_search_accuracy"] - fmean(scores) if defined else None,
        "closed_book_run": {"name": closed_book["name"], "asked_alike": _asked_alike(run, closed_book)},
    }
