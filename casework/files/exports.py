"""The exports of a release's results. They are not among those of questions, which have releases of another kind."""

from collections.abc import Iterator
from typing import Any

from casework.files._writing import write_bundle
from casework.models import CaseRelease
from casework.packets.labels import require_keys
from casework.results.selection import run_name, select
from civi.audit import record
from civi.errors import Refused
from civi.files.exporters import Export, Exporter
from civi.models import Member, Role, Study
from civi.tables import ROW_FORMATS

_OF_RUN = ("model", "kind", "memory", "repeat", "settings", "imported", "hidden")
_OF_CASE = ("revision", "title", "function", "family", "tags")
_OF_OUTCOME = ("status", "score", "finished", "tool_calls", "seconds", "tokens", "cost", "checks_hash")


def _rows(study: Study, release: CaseRelease, member: Member | None) -> Iterator[dict[str, Any]]:
    whole = select(release)
    for selection in map(whole.of_kind, whole.kinds):
        for run in selection.runs + selection.hidden_runs:
            of_run = {"run": run_name(run)} | {name: getattr(run, name) for name in _OF_RUN}
            for outcome in selection.outcomes(run):
                yield {
                    "id": outcome.code,
                    **of_run,
                    **{name: getattr(selection.cases[outcome.code], name) for name in _OF_CASE},
                    **{name: getattr(outcome, name) for name in _OF_OUTCOME},
                    "checks": {name: passed for name, _, passed in outcome.checks},
                }


_COLUMNS = ("id", "run", *_OF_OUTCOME, "checks", *_OF_RUN, *_OF_CASE)
_RESULTS = Exporter("results", "Results", (Role.RESEARCHER,), _COLUMNS, _rows, formats=(*ROW_FORMATS, "json"))


def results_export(*, release: CaseRelease | None, format: str, by: Member | None) -> Export:
    """A row for each run and case, hidden runs included. It holds no answer."""
    release = _required(release)
    return Export(_RESULTS, release.study, release, by, format)


def bundle_export(*, release: CaseRelease | None, with_keys: bool, by: Member | None) -> Export:
    """Even without keys it has submissions, so it is only for those who may see keys."""
    release = _required(release)
    require_keys(by, list(release.cases.values_list("code", flat=True)))
    if with_keys:
        record(release.study, by, "cases.keys_exported", f"Exported the bundle of {release.name} with its keys")
    exporter = Exporter(
        "bundle",
        "Bundle",
        (Role.RESEARCHER,),
        formats=("zip",),
        write=lambda study, scope, _: write_bundle(scope, with_keys=with_keys),
    )
    return Export(exporter, release.study, release, by, "zip")


def _required(release: CaseRelease | None) -> CaseRelease:
    if not release:
        raise Refused("Results and bundles are of one release of cases. Name or freeze one.")
    return release
