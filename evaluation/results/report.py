"""A study's results as data, as text and as one HTML file."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse

from civi.exhibits.downloads import report_download
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.tables import as_text, paragraph
from civi.models import Study
from civi.statistics.agreement import agreement
from civi.statistics.proportions import Rate
from civi.strata import Level
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.arise import Mode
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.measures.staleness import stale_count
from evaluation.models import Run
from evaluation.results import _warnings, catalogue, run_groups
from evaluation.results.exhibit import full_name
from evaluation.results.exhibits.grades import GRADE_MARKS
from evaluation.results.exhibits.questions import gold_answers
from evaluation.results.methods import methods
from evaluation.results.scope import Scope, scopes_of
from validation.judging.agreement import agreement_table
from validation.judging.calibration import calibration_json
from validation.judging.catch_rates import CatchRates
from validation.models import Form, Release

NO_RELEASE = "There is no release yet, so there are no results. Freeze one with `civi release NAME`."
_OF_THE_STUDY = ("Demo data", "Validation", "Statistics")
NO_RUN = "No answer is scored yet. Run a model with `civi evaluate`."


def build_report(
    study: Study, release: Release | None, stale: int | None = None, *, checks: bool = False
) -> dict[str, Any]:
    """`stale` is the number of stale questions, where the database cannot tell it.

    `checks` adds any calibration round and planted faults. A bundle holds neither, and so could not verify them.
    """
    table = agreement_table(study)
    agreed = agreement(table)
    scopes = scopes_of(release) if release else []
    scope = next(iter(scopes), None)
    by_form = {
        one.form: {"questions": len(one.questions.ids), "retrieval_bound": _retrieval_bound(one)}
        for one in scopes
        if release and release.open_size
    }
    checked = {"calibration": calibration_json(study), "planted_faults": CatchRates(study).as_json()} if checks else {}
    return {
        "study": study.name,
        "demo": study.is_demo,
        "release": release.name if release else None,
        "questions": release.size if release else 0,
        "stale_questions": stale_count(release) if release and stale is None else stale or 0,
        "validation": {
            "n": agreed.n,
            "accepted": table[0][0],
            "raw_agreement": agreed.raw.value,
            "kappa": agreed.kappa.value,
            "ac1": agreed.ac1.value,
            "alpha": agreed.alpha.value,
        },
        **{name: found for name, found in checked.items() if found},
        "human_baseline": _people(scope) if scope else None,
        "retrieval_bound": _retrieval_bound(scope) if scope else None,
        "runs": [_summary(one, run) for one in scopes for run in one.runs],
        "hidden_runs": [full_name(run) for one in scopes for run in one.hidden_runs],
        **({"by_form": by_form} if by_form else {}),
    }


def _people(scope: Scope) -> dict[str, Any] | None:
    if not (people := scope.baseline):
        return None
    return {
        "participants": people.participants,
        "questions": people.questions,
        "mean": people.mean,
        "sd": people.sd,
        "mean_ci": _listed(people.interval),
    }


def _retrieval_bound(scope: Scope) -> dict[str, float | None]:
    runs = scope.diagnosed_models
    return {
        "pooled": metrics.failure_share(runs, scope.mask, "retrieval_bound").value,
        "mean": metrics.mean_failure_share(runs, scope.mask, "retrieval_bound"),
    }


def _listed(interval: tuple[float, float] | None) -> list[float] | None:
    return list(interval) if interval else None


def _summary(scope: Scope, facts: RunFacts) -> dict[str, Any]:
    run, whole = facts.run, scope.mask
    accuracy, hit_rate = metrics.accuracy(facts, whole), scope.authority.mean_ahr(facts, whole)
    matched = metrics.accuracy(facts, scope.put_to_people)
    by_axis = {
        f"by_{axis}": {part.filters[axis]: _counts(metrics.accuracy(facts, part.mask)) for part in scope.parts(axis)}
        for axis in scope.axes
    }
    by_axis["by_level"] = {level: _counts(Rate(0, 0)) for level in Level.values} | by_axis["by_level"]
    pages, barely_started = metrics.pages_in(scope.questions, facts["scored"]), metrics.barely_started(facts, whole)
    warnings = {
        "barely_started": barely_started,
        "few_pages": pages < _warnings.FEW_PAGES,
        "unread": _warnings.unread(facts, whole),
        "injected_unread": _warnings.unread(facts, whole, "injected_unread", "diagnosed"),
    }
    closed_book = run_groups.counterpart(facts, Run.Condition.CLOSED_BOOK, scope.runs)
    agentic_only = {
        "search_rate": metrics.search_rate(facts, whole).value,
        "search_rate_by_level": {
            part.filters["level"]: metrics.search_rate(facts, part.mask).value for part in scope.parts("level")
        },
        "no_search_accuracy": metrics.no_search_accuracy(facts, whole).value,
        "delta_skip": metrics.delta_skip(facts, closed_book, whole),
        "closed_book_run": closed_book
        and {"name": closed_book.name, "asked_alike": run_groups.asked_alike(run, closed_book.run)},
        "searches_unreported": metrics.tally([facts], whole, "search_unknown"),
        "arise": {
            mode.value: failures
            for mode in Mode
            if (failures := metrics.tally([facts], whole, mode)) or mode != Mode.UNATTRIBUTED
        },
    }
    return {
        "model": run.model,
        "condition": run.condition,
        "name": facts.name,
        "form": run.form,
        "label": run.label or None,
        "started_at": run.started_at,
        "agent": run.agent_digest or None,
        "subset": run.subset.name if run.subset else None,
        "repeat": run.repeat,
        "search": run.search or None,
        "imported": run.imported,
        "built_in": run.model in BUILTIN_AGENTS,
        "left_out": None if scope.counts(facts) else "barely_started" if barely_started else "built_in",
        "warnings": [name for name, applies in warnings.items() if applies],
        "pages": pages,
        "scored": accuracy.n,
        "unscored": run.size - accuracy.n,
        "correct": accuracy.k,
        **{mark: metrics.tally([facts], whole, mark) for mark in ("no_selection", "unread", "cut_off")},
        "judge": run.judge or None,
        "judge_agreement": scope.judges[run.judge].as_json() if run.judge else None,
        "grades": {grade: metrics.tally([facts], whole, mark) for grade, mark in GRADE_MARKS.items()}
        if run.is_open
        else None,
        "accuracy": accuracy.value,
        "accuracy_ci": _listed(accuracy.interval),
        "accuracy_ci_clustered": _listed(metrics.clustered_accuracy(facts, whole)),
        "matched_accuracy": matched.value,
        "matched_scored": matched.n,
        "mean_ahr": hit_rate.value,
        "mean_ahr_ci": _listed(hit_rate.interval),
        **by_axis,
        **(agentic_only if facts.is_agentic else dict.fromkeys(agentic_only)),
    }


def _counts(rate: Rate) -> dict[str, int]:
    return {"scored": rate.n, "correct": rate.k}


def text_report(study: Study, release: Release | None) -> str:
    scopes = scopes_of(release) if release else []
    if len(scopes) < 2:
        return "\n\n".join([paragraph(study.name), *_as_text(study, next(iter(scopes), None))])
    parts = [part for scope in scopes for part in (f"# {Form(scope.form).label} questions", *_as_text(study, scope))]
    return "\n\n".join([paragraph(study.name), *parts])


def _as_text(study: Study, scope: Scope | None) -> list[str]:
    exhibits = [as_text(made) for section in catalogue.reported(scope).values() for made in section] if scope else []
    described = [paragraph(f"{heading}. {text}") for heading, text in methods(study, scope)]
    results = exhibits or [NO_RUN if scope else NO_RELEASE]
    caught = [paragraph(rates)] if (rates := CatchRates(study).named()) else []
    return [*results, *caught, "Methods\n=======", *described]


def html_report(scopes: list[Scope], *, with_gold: bool = False) -> HttpResponse:
    """The HTML report of one release.

    Given a scope for each form of question, it keeps their exhibits and methods apart.
    """
    first = scopes[0]
    sections: dict[str, list[Exhibit]] = {}
    for scope in scopes:
        own = catalogue.reported(scope)
        if with_gold:
            own["Appendix"] = [catalogue.described(gold_answers(scope), "gold-answers", scope)]
        sections |= own if len(scopes) == 1 else _named_by_form(own, scope.form)
    paragraphs = [
        (heading if len(scopes) == 1 or heading in _OF_THE_STUDY else _of_form(heading, scope.form), text)
        for scope in scopes
        for heading, text in methods(scope.study, scope)
    ]
    shared = {name: value for name, value in first.filters.items() if name != "form" or len(scopes) == 1}
    return report_download(
        sections,
        list(dict.fromkeys(paragraphs)),
        prefix=first.study.slug,
        template="dashboards/report.html",
        title=first.study.name,
        scope=first,
        filters=[first.choices[name][value] for name, value in shared.items()],
        with_gold=with_gold,
    )


def _of_form(title: str, form: str) -> str:
    return f"{title} ({Form(form).label.lower()})"


def _named_by_form(sections: dict[str, list[Exhibit]], form: str) -> dict[str, list[Exhibit]]:
    return {
        _of_form(name, form): [replace(one, slug=f"{form}-{one.slug}", title=_of_form(one.title, form)) for one in own]
        for name, own in sections.items()
    }
