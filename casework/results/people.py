"""People's outcomes in a release's human baselines, and how they compare with a model's. Cases count equally."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from casework.grading.grades import latest_grades
from casework.models import Case, CaseBaseline, CaseParticipant, CaseRelease, ParticipantDraft
from casework.results import figures
from casework.results.figures import Outcome
from civi.grouping import grouped
from civi.models.participants import COUNTED
from civi.statistics.comparisons import PairedDifference
from civi.statistics.proportions import Interval, clustered_interval


@dataclass(frozen=True)
class Standing:
    """How people, or a model, did on some cases. Each is the mean over the cases of that case's mean."""

    cases: int
    pass_rate: float | None
    interval: Interval | None
    seconds: float | None

    @classmethod
    def of(cls, outcomes: Iterable[Outcome], codes: Collection[str]) -> "Standing":
        by_case = grouped((one for one in figures.decided(outcomes) if one.code in codes), lambda one: one.code)
        rates = {code: figures.pass_rate(own).value or 0 for code, own in by_case.items()}
        families = grouped(sorted(by_case), lambda code: by_case[code][0].family).values()
        interval = clustered_interval([(sum(rates[code] for code in own), len(own)) for own in families])
        if any(own[0].kind == figures.BOOTSTRAPPED for own in by_case.values()):
            interval = figures.interval_of(figures.resampled((by_case[code][0].family, rates[code]) for code in rates))
        times = [figures.mean(one.seconds for one in own) for own in by_case.values()]
        return cls(len(rates), figures.mean(rates.values()), interval, None if None in times else figures.mean(times))

    def as_json(self) -> dict[str, Any]:
        interval = self.interval and list(self.interval)
        return {"cases": self.cases, "pass_rate": self.pass_rate, "pass_rate_ci": interval, "seconds": self.seconds}


@dataclass(frozen=True)
class Match:
    """People and a model on the cases that both have decided."""

    people: Standing
    model: Standing
    lead: PairedDifference | None
    """People minus the model."""


@dataclass(frozen=True)
class People:
    """The participants of one baseline who finished, and have neither withdrawn nor been excluded."""

    baseline: CaseBaseline
    count: int
    outcomes: list[Outcome]
    unfinished: int
    """Those who agreed to take part and have not finished."""
    with_ai: int

    @property
    def standing(self) -> Standing:
        return Standing.of(self.outcomes, {outcome.code for outcome in self.outcomes})

    def match(self, model: list[Outcome]) -> Match:
        theirs, its = figures.case_rates(self.outcomes), figures.case_rates(model)
        common, families = theirs.keys() & its.keys(), {outcome.code: outcome.family for outcome in self.outcomes}
        lead = figures.paired_difference(theirs, its, families, self.outcomes[0].kind) if common else None
        return Match(Standing.of(self.outcomes, common), Standing.of(model, common), lead)


def people_of(release: CaseRelease, cases: Iterable[Case]) -> list[People]:
    """People's results, for each baseline in which someone counts on any of these cases."""
    known = {case.pk: case for case in cases}
    everyone = CaseParticipant.objects.filter(baseline__release=release)
    work = ParticipantDraft.objects.filter(participant__in=everyone.filter(COUNTED)).order_by("pk")
    fields = ("participant", "draft__case", "draft__submission", "draft__seconds")
    if not (rows := [row for row in work.values_list(*fields) if row[1] in known]):
        return []
    grades = latest_grades([row[2] for row in rows]).values("submission", "status", "score", "checks_hash")
    graded = {grade.pop("submission"): grade for grade in map(dict, grades)}
    outcomes: dict[int, list[Outcome]] = {}
    for person, pk, submission, seconds in rows:
        case, grade = known[pk], graded.get(submission, {})
        outcome = Outcome(case.code, case.family, seconds=seconds or None, finished=True, kind=case.kind, **grade)  # type: ignore[arg-type]
        outcomes.setdefault(person, []).append(outcome)
    groups = []
    people = everyone.select_related("baseline", "briefing").order_by("baseline", "pk")
    for baseline, own in grouped(people, lambda person: person.baseline).items():
        if counted := [person for person in own if person.pk in outcomes]:
            unfinished = sum(person.status == "unfinished" for person in own)
            with_ai = sum(bool(person.briefing and person.briefing.ai_allowed) for person in counted)
            theirs = [outcome for person in counted for outcome in outcomes[person.pk]]
            groups.append(People(baseline, len(counted), theirs, unfinished, with_ai))
    return groups
