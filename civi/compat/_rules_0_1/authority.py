"""meanAHR with built-in domains for three countries only, and every other place taken as it was spelt."""

from typing import Any

from civi.models import Study
from curation.domains.builtin import paper_rules
from curation.domains.matching import Place, Rulebook
from curation.domains.rulebook import names_of, study_rules
from curation.geography import name_key
from evaluation.results.authority import Authority
from evaluation.results.scope import scopes_of
from validation.models import Release


def _place(*names: str) -> Place:
    country, state, city = map(name_key, names)
    return (country, state, city) if city else (country, state) if state else (country,)


class _Authority(Authority):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._version = hash((self._version, "0.1"))
        self.places = {pk: _place(*names) for pk, names in names_of(study.jurisdictions.all()).items()}
        self.rulebook = Rulebook([*paper_rules(), *study_rules(study, self.places)])


def report_with_former_domains(report: dict[str, Any], release: Release) -> dict[str, Any]:
    """Today's report of the release, with each run's meanAHR put back."""
    authority = _Authority(release.study)
    rates = [authority.mean_ahr(run, scope.mask) for scope in scopes_of(release) for run in scope.runs]
    return report | {
        "runs": [
            run | {"mean_ahr": rate.value, "mean_ahr_ci": list(rate.interval) if rate.interval else None}
            for run, rate in zip(report["runs"], rates, strict=True)
        ]
    }
