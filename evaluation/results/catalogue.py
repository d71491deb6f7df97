"""Every exhibit by name, and the topics that gather them into pages and into the reports."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from civi.exhibits.exhibit import Exhibit
from evaluation.models import Run
from evaluation.results import _warnings
from evaluation.results.exhibits import (
    checks,
    citing,
    conditions,
    correlation,
    expense,
    failures,
    grades,
    misses,
    over_time,
    pairs,
    places,
    questions,
    ranking,
)
from evaluation.results.scope import Scope
from validation.models import Form

Maker = Callable[[Scope], Exhibit]


class Topic(NamedTuple):
    section: str
    name: str
    label: str
    exhibits: dict[str, Maker]
    by_condition: bool = False
    """Whether it shows one condition at a time. The others are about search, or about all conditions."""
    in_reports: bool = True


RESULTS, DIAGNOSIS = "Results", "Diagnosis"
TOPICS = [
    Topic(
        RESULTS,
        "leaderboard",
        "Leaderboard",
        {"leaderboard": ranking.leaderboard, "grades": grades.grades, "matched": ranking.matched},
        True,
    ),
    Topic(
        RESULTS,
        "conditions",
        "Search",
        {"conditions": conditions.conditions, "search-rates": conditions.search_rates, "skipping": conditions.skipping},
    ),
    Topic(
        RESULTS,
        "places",
        "Places and functions",
        {
            "levels": places.by_level,
            "countries": places.by_country,
            "languages": places.by_language,
            "functions": places.by_function,
            "cells": places.by_cell,
        },
        True,
    ),
    Topic(
        RESULTS,
        "citations",
        "Citations",
        {"mean-ahr": citing.hit_rates, "domains": citing.domains, "unclassified": citing.unclassified},
        True,
    ),
    Topic(RESULTS, "compare", "Compare", {"comparison": pairs.comparison, "flipped": pairs.flipped}, in_reports=False),
    Topic(
        RESULTS,
        "over-time",
        "Over time",
        {"accuracy-over-time": over_time.accuracy_over_time, "modes-over-time": over_time.modes_over_time},
        in_reports=False,
    ),
    Topic(RESULTS, "correlation", "Correlate", {"correlation": correlation.correlation}, True, in_reports=False),
    Topic(RESULTS, "cost", "Cost and time", {"cost": expense.cost, "time": expense.time}, True),
    Topic(RESULTS, "stability", "Repeats and all runs", {"stability": pairs.stability, "runs": ranking.all_runs}, True),
    Topic(
        DIAGNOSIS,
        "arise",
        "Failure modes",
        {"failure-modes": failures.failure_modes, "remedies": failures.remedies, "flow": failures.decision_flow},
    ),
    Topic(
        DIAGNOSIS,
        "breakdown",
        "Where they happen",
        {
            "modes-by-level": failures.by_level,
            "modes-by-country": failures.by_country,
            "modes-by-language": failures.by_language,
            "modes-by-function": failures.by_function,
        },
    ),
    Topic(
        DIAGNOSIS,
        "checks",
        "Checks",
        {"evidence": checks.evidence, "cited-rule": checks.cited_rule, "retry-control": checks.retry_control},
    ),
    Topic(DIAGNOSIS, "suspects", "Suspect questions", {"suspects": questions.suspects}),
    Topic(
        DIAGNOSIS,
        "institutions",
        "For governments",
        {"institutions": misses.institutions, "missed-pages": misses.missed_pages},
    ),
]
_UNPOOLED = {"comparison", "flipped", "runs", "unclassified", "accuracy-over-time", "modes-over-time"}
EXHIBITS = {slug: make for topic in TOPICS for slug, make in topic.exhibits.items()}


_ONLY_FOR = {"grades": Form.OPEN, "matched": Form.CHOICE}
_BY_LANGUAGE = {"languages", "modes-by-language"}


def exhibits_of(topic: Topic, scope: Scope) -> list[Exhibit]:
    """Those that apply to the form of question in view, and to its having several languages."""
    slugs = [slug for slug in topic.exhibits if len(scope.choices.get("language", ())) > 1 or slug not in _BY_LANGUAGE]
    return [exhibit(slug, scope) for slug in slugs if _ONLY_FOR.get(slug, scope.form) == scope.form]


def exhibit(slug: str, scope: Scope) -> Exhibit:
    return described(EXHIBITS[slug](scope), slug, scope)


def described(made: Exhibit, slug: str, scope: Scope) -> Exhibit:
    """The exhibit with its slug, its basis and its warnings."""
    warnings = [*made.warnings, *_warnings.on_figures(made, scope)]
    topic = next((topic for topic in TOPICS if slug in topic.exhibits), None)
    if topic and topic.section == DIAGNOSIS and topic.name != "institutions":
        warnings += _warnings.on_diagnoses(made, scope)
    if slug not in _UNPOOLED:
        warnings += _warnings.on_pooling(
            scope, scope.condition if not topic or topic.by_condition else Run.Condition.AGENTIC
        )
    return replace(made, slug=slug, basis=made.basis or scope.basis(made.runs), warnings=list(dict.fromkeys(warnings)))


def reported(scope: Scope) -> dict[str, list[Exhibit]]:
    """For each section, the exhibits that have something to show."""
    sections: dict[str, list[Exhibit]] = {RESULTS: [], DIAGNOSIS: []}
    for topic in TOPICS:
        if topic.in_reports:
            sections[topic.section] += [made for made in exhibits_of(topic, scope) if made.rows]
    return {section: exhibits for section, exhibits in sections.items() if exhibits}
