"""A study's results as data."""

from typing import Any

from civi.addresses import host_of
from civi.models import Study
from civi.statistics.agreement import agreement
from civi.statistics.proportions import share, wilson
from civi.strata import Level
from curation.domains.matching import Place, Rulebook
from curation.domains.rulebook import places_of, rulebook_for
from evaluation import arise
from evaluation.models import Run
from evaluation.results import metrics
from evaluation.results.metrics import Fact
from validation.judging.agreement import agreement_table
from validation.models import Release


def build_report(study: Study, release: Release | None) -> dict[str, Any]:
    table = agreement_table(study)
    agreed = agreement(table)
    rulebook, places = rulebook_for(study), places_of(study)
    runs = release.runs.filter(parent=None).select_related("release", "subset").order_by("pk") if release else []
    facts = {run: _facts(run, rulebook, places) for run in runs}
    return {
        "study": study.name,
        "demo": study.is_demo,
        "release": release.name if release else None,
        "questions": release.size if release else 0,
        "validation": {
            "n": agreed.n,
            "accepted": table[0][0],
            "raw_agreement": agreed.raw.value,
            "kappa": agreed.kappa.value,
            "ac1": agreed.ac1.value,
            "alpha": agreed.alpha.value,
        },
        "human_baseline": None,
        "runs": [_summary(run, facts) for run in facts],
    }


def _facts(run: Run, rulebook: Rulebook, places: dict[int, Place]) -> list[Fact]:
    facts = []
    for row in run.answers.values_list(
        "question", "question__page", "question__cell__level", "correct", "searched",
        "question__jurisdiction", "cited", "diagnosis__injected__correct", "diagnosis__gold_retrieved",
    ):  # fmt: skip
        question, page, level, correct, searched, jurisdiction, cited, injected_correct, gold_retrieved = row
        hits = sum(rulebook.standing(host_of(url), places[jurisdiction]) == "authoritative" for url in cited)
        mode = None
        if run.condition == Run.Condition.AGENTIC and not correct:
            mode = arise.classify(injected_correct=injected_correct, searched=searched, gold_retrieved=gold_retrieved)
        facts.append(Fact(question, page, level, correct, searched, share(hits, len(cited)), mode))
    return facts


def _summary(run: Run, all_facts: dict[Run, list[Fact]]) -> dict[str, Any]:
    facts, agentic = all_facts[run], run.condition == Run.Condition.AGENTIC
    closed_book = [
        other
        for other in all_facts
        if (other.model, other.subset_id, other.condition) == (run.model, run.subset_id, Run.Condition.CLOSED_BOOK)
    ]
    no_search = metrics.no_search_accuracy(facts) if agentic else None
    correct = sum(fact.correct for fact in facts)
    by_level = {level: [fact for fact in facts if fact.level == level] for level in Level.values}
    return {
        "model": run.model,
        "condition": run.condition,
        "scored": len(facts),
        "unscored": run.size - len(facts),
        "correct": correct,
        "accuracy": metrics.accuracy(facts),
        "accuracy_ci": wilson(correct, len(facts)),
        "matched_accuracy": None,
        "search_rate": metrics.search_rate(facts) if agentic else None,
        "no_search_accuracy": no_search,
        "delta_skip": metrics.delta_skip(
            no_search, metrics.accuracy(all_facts[closed_book[0]]) if closed_book else None
        ),
        "mean_ahr": metrics.mean_ahr(facts),
        "by_level": {
            level: {"scored": len(part), "correct": sum(fact.correct for fact in part)}
            for level, part in by_level.items()
        },
        "arise": metrics.failure_split(facts) if agentic else None,
    }
