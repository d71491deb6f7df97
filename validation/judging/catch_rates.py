"""How many planted faults validators caught, and how many real ones probably got past them.

Only closed faults are read: a verdict on a copy is blind until all who were shown it have handed it in.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import F

from civi.exhibits.phrases import listed
from civi.formatting import percent, percent_range
from civi.grouping import grouped
from civi.models import Study
from civi.reviewing import SEATS
from civi.statistics.error_seeding import Escaped, escaped_faults
from civi.statistics.proportions import Rate
from civi.text import counted
from validation.judging.agreement import by_name, first_pass, table_of
from validation.judging.blinding import open_verdicts
from validation.models import PlantedFault, PlantedVerdict

_Kind = PlantedFault.Kind
CRITERION_OF: dict[str, str] = {
    _Kind.GOLD: "source_derivability",
    _Kind.REFERENCE: "source_derivability",
    _Kind.PLACE: "jurisdictional_precision",
    _Kind.QUOTE: "source_attribution",
}
_ASSUMED = (
    "real faults of these kinds are as hard to see as planted ones, in the same mix",
    "validators could not tell copies from other questions",
    "every question flagged for source derivability, jurisdictional precision or source attribution has such a fault",
)
_INDEPENDENT = "two validators miss a fault independently, which the interval’s upper limit does not assume"


class Catches(NamedTuple):
    """The catch rate of one validator's verdicts on copies, or of all verdicts on one kind."""

    label: str
    caught: Rate
    """Any flag counts, because any flag excludes."""
    on_criterion: int
    """Those flagged on the criterion that the fault breaks."""


def _catches(label: str, verdicts: list[PlantedVerdict]) -> Catches:
    exact = sum(CRITERION_OF[one.question.planted_fault.kind] in one.flags for one in verdicts)
    return Catches(label, Rate(sum(bool(one.flags) for one in verdicts), len(verdicts)), exact)


@dataclass
class CatchRates:
    study: Study

    @cached_property
    def copies(self) -> list[list[PlantedVerdict]]:
        """The verdicts on each closed copy."""
        verdicts = (
            PlantedVerdict.objects.filter(validator__study=self.study, handed_in_at__isnull=False)
            .filter(question__planted_fault__state__in=[PlantedFault.State.CLOSED, PlantedFault.State.RETURNED])
            .select_related("validator", "question__planted_fault")
            .defer("question__options", "question__quotes")
            .order_by("question", "validator__name")
        )
        return list(grouped(verdicts, lambda verdict: verdict.question_id).values())

    @cached_property
    def by_validator(self) -> list[Catches]:
        groups = grouped((one for verdicts in self.copies for one in verdicts), lambda one: one.validator)
        return [_catches(member.name, groups[member]) for member in sorted(groups, key=by_name)]

    @cached_property
    def by_kind(self) -> list[Catches]:
        """Two verdicts on one copy are not independent, so these rates are given without an interval."""
        verdicts = (one for verdicts in self.copies for one in verdicts)
        groups = grouped(verdicts, lambda one: one.question.planted_fault.kind)
        return [_catches(label, groups[kind]) for kind, label in _Kind.choices if kind in groups]

    @cached_property
    def missed_by_both(self) -> Rate:
        pairs = [verdicts for verdicts in self.copies if len(verdicts) >= SEATS]
        return Rate(sum(not any(one.flags for one in verdicts) for verdicts in pairs), len(pairs))

    @property
    def is_paired(self) -> bool:
        """Whether most copies were judged by two, so that the share which gets past both can be counted."""
        return 2 * self.missed_by_both.n >= len(self.copies)

    @cached_property
    def real(self) -> tuple[int, int]:
        """The counts of real questions first flagged for a kind of fault that is planted, and first accepted."""
        pairs, criteria = first_pass(self.study), set(CRITERION_OF.values())
        flagged = sum(alike.number for alike in pairs if criteria & (alike.first.flags | alike.second.flags))
        return flagged, table_of(pairs)[0][0]

    @cached_property
    def escaped(self) -> Escaped | None:
        own = [Rate(one.caught.n - one.caught.k, one.caught.n) for one in self.by_validator]
        if not self.copies or not any(self.real) or (not self.is_paired and len(own) < SEATS):
            return None
        return escaped_faults(
            [self.missed_by_both] if self.is_paired else own, caught=self.real[0], accepted=self.real[1]
        )

    @property
    def assumptions(self) -> list[str]:
        return [*_ASSUMED, *([] if self.is_paired else [_INDEPENDENT])]

    @cached_property
    def met_both(self) -> int:
        """The originals that someone went on to judge after their copy. Only handed-in pairs are counted."""
        again = open_verdicts(self.study).filter(question__planted_verdicts__validator=F("validator"))
        return again.values("question").distinct().count()

    def as_json(self) -> dict[str, Any] | None:
        if not self.copies:
            return None
        escaped = self.escaped
        return {
            "copies": len(self.copies),
            "validators": [
                {"name": one.label, **_row(one), "catch_rate_ci": list(one.caught.interval or ())}
                for one in self.by_validator
            ],
            "kinds": {one.label: _row(one) for one in self.by_kind},
            "judged_by_two": self.missed_by_both.n,
            "missed_by_both": self.missed_by_both.k,
            "originals_judged_after_copy": self.met_both,
            "real_flagged": self.real[0],
            "real_accepted": self.real[1],
            "miss_rate": escaped.miss_rate if escaped else None,
            "escaped": escaped.value if escaped else None,
            "escaped_ci": list(escaped.interval) if escaped else None,
            "assumptions": self.assumptions,
        }

    def named(self) -> str:
        """Each validator's catch rate, for the team."""
        rates = [f"{one.label} {_worded(one.caught)}" for one in self.by_validator]
        return f"Planted faults caught: {'; '.join(rates)}." if rates else ""

    def described(self) -> str:
        """The catch rates in words, for a methods section.

        It names nobody, and gives validators in the order of their catch rates.
        """
        if not self.copies:
            return ""
        ranked = sorted((one.caught for one in self.by_validator), key=lambda rate: (-rate.k / rate.n, rate.n))
        rates = [_worded(rate) for rate in ranked]
        both = self.missed_by_both
        sentences = [
            f"Validators judged {counted(len(self.copies), 'copy', 'copies')} of questions with a planted fault "
            f"({', '.join(one.label.lower() for one in self.by_kind)}), unmarked among the rest. No copy is in a "
            f"release or in the agreement figures. {counted(len(rates), 'validator')} caught {listed(rates)}.",
            f"Of the {both.n:,} that two validators judged, {both.k:,} got past both." if both.n else "",
            self._estimate(),
            f"{counted(self.met_both, 'original was', 'originals were')} later judged by someone who had seen the copy."
            if self.met_both
            else "",
        ]
        return " ".join(filter(None, sentences))

    def _estimate(self) -> str:
        if not (escaped := self.escaped):
            return "Too little is handed in to estimate how many real faults got past both."
        limits = f"95% interval {escaped.interval.low:,.0f} to {escaped.interval.high:,.0f}"
        number = "an unknown number" if escaped.value is None else f"an estimated {escaped.value:,.0f}"
        return (
            f"By error seeding, given {counted(self.real[0], 'real question')} flagged for such faults, {number} "
            f"({limits}) of the {self.real[1]:,} that both validators passed at first still have one. "
            f"This assumes that {'; that '.join(self.assumptions)}."
        )


def _worded(rate: Rate) -> str:
    return f"{rate.k:,} of {rate.n:,} ({percent(rate.value)}, 95% CI {percent_range(rate.interval)})"


def _row(catches: Catches) -> dict[str, Any]:
    rate = catches.caught
    return {
        "judged": rate.n,
        "caught": rate.k,
        "on_criterion": catches.on_criterion,
        "catch_rate": rate.value,
    }
