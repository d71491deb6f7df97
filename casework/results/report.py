"""A release's results as data, as text and as one HTML file."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse

from casework.models import CaseRun
from casework.results import catalogue, figures
from casework.results.exhibits import cells, people
from casework.results.selection import Selection, Setup, run_name
from civi.errors import Refused
from civi.exhibits.downloads import report_download
from civi.exhibits.tables import as_text, paragraph
from civi.models import Study

NO_RELEASE = "There is no release of cases yet, so there are no results. Freeze one with `civi cases release NAME`."
_NO_RUN = "No model has run on these cases yet. Run one with `civi cases run`."
METHODS = [
    ("Passing", f"A case passes only if every required check does. {cells.DENOMINATOR}"),
    (
        "Intervals",
        "Each is Wilson’s at the effective sample size under clustering by family, with t on the families less one. "
        "At 0% or 100%, a family’s cases are assumed to pass or fail together. One family gives no interval. "
        "For data analysis, each is instead a seeded percentile bootstrap of whole contracts, with 2,000 resamples. "
        "Where all contracts are alike, Wilson’s formula bounds the share that could differ.",
    ),
    (
        "Runs",
        "Kinds of case and settings are never pooled. Repeats of one model with the same settings are, where a table "
        "says so. Built-in agents are floors, and are in no mean or finding.",
    ),
    ("Sources", "These cases are independent of CivicArena’s and CivicBench’s, and the figures do not compare."),
]
SECTIONS: dict[str, Callable[[Selection], dict[str, Any]]] = {}
"""A kind of case's own figures, which `full_report` gives under the kind's name."""


def kinds_to_report(selection: Selection | None, kind: str | None) -> list[str]:
    """The one that is named, or else all that the release has."""
    kinds = [one for one in selection.kinds if kind in (None, one)] if selection else []
    if selection and not kinds:
        raise Refused(f"The release {selection.release.name} has no case of the kind {kind}.")
    return kinds


def full_report(study: Study, selection: Selection | None, kinds: list[str]) -> dict[str, Any]:
    sections = {kind: SECTIONS[kind](selection.of_kind(kind)) for kind in kinds if selection and kind in SECTIONS}
    return build_report(study, selection, kinds) | sections


def build_report(study: Study, selection: Selection | None, kinds: list[str]) -> dict[str, Any]:
    """What follows from the grades alone, and so can be verified without keys."""
    parts = [selection.of_kind(kind) for kind in kinds] if selection else []
    return {
        "study": study.name,
        "demo": study.is_demo,
        "release": selection and selection.release.name,
        "scope": selection and selection.scope and selection.scope.name,
        "cases": sum(len(part.cases) for part in parts),
        "runs": [
            described_run(run) | {"built_in": setup.built_in} | figures.run_summary(part.outcomes(run))
            for part in parts
            for setup in part.setups
            for run in setup.runs
        ],
        "repeats": [_repeats(setup) for part in parts for setup in part.setups if len(setup.runs) > 1],
        "people": [group for part in parts for group in people.people_report(part)],
        "hidden_runs": [run_name(run) for part in parts for run in part.hidden_runs],
        "warnings": [warning for part in parts for warning in cells.warnings(part)],
    }


def described_run(run: CaseRun) -> dict[str, Any]:
    fields = ("model", "kind", "memory", "repeat", "settings", "imported", "fingerprint")
    return {name: getattr(run, name) for name in fields} | {"name": run_name(run)}


def _repeats(setup: Setup) -> dict[str, Any]:
    return {"name": setup.name, "runs": [run.fingerprint for run in setup.runs]} | figures.repeats_summary(
        setup.outcomes
    )


def text_report(selection: Selection, kinds: list[str]) -> str:
    results = [
        text
        for name, exhibits in catalogue.reported(selection, kinds).items()
        for text in (name.upper(), *map(as_text, exhibits))
    ]
    methods = ["Methods\n=======", *(paragraph(f"{heading}. {text}") for heading, text in METHODS)]
    return "\n\n".join([paragraph(selection.release.study.name), *(results + methods if results else [_NO_RUN])])


def html_report(selection: Selection, kinds: list[str]) -> HttpResponse:
    study = selection.release.study
    return report_download(
        catalogue.reported(selection, kinds),
        METHODS,
        prefix=f"{study.slug}-cases",
        template="casework/results/report.html",
        title=study.name,
        selection=selection,
    )
