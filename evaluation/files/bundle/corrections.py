"""The versions of the rules behind a bundle's answers and figures, and what each version corrected.

A change to what a rule gives needs a line in `CORRECTIONS`, and the rule as it was kept in `civi.compat`. A bundle may
then differ from today's rules only by saying exactly what the former ones give.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from evaluation.files.bundle.traces import Json, Rules


class Correction(NamedTuple):
    rule: str
    version: int
    """Of the rule, from this correction on. CIVI 0.1 had version 1 of each."""
    release: str
    change: str
    fields: tuple[str, ...] = ()
    """Of an answer, or of the report, that it may change."""

    def __str__(self) -> str:
        return f"Corrected in CIVI {self.release} ({self.rule}, version {self.version}): {self.change}."


FILTERED = Correction("scoring", 2, "0.2", "a reply that the provider’s filter stopped is unscored, not wrong")
OF_AUTHORITY = [
    Correction(
        *("domains", 2, "0.2"),
        "the United Kingdom, Ireland, New Zealand, France, Germany and Spain have built-in domain rules",
    ),
    Correction(
        *("places", 2, "0.2"),
        "a country or subdivision is the same by code, name or own-language name, and authority follows its parents",
    ),
]
"""Together they change meanAHR, and nothing else."""
CORRECTIONS = [
    *OF_AUTHORITY,
    Correction(
        *("reading", 2, "0.2"),
        "an answer line is read in any language, raw thinking is skipped, and text that is not understood is unread",
        ("rule_letters", "letters", "correct"),
    ),
    Correction(
        *("citations", 2, "0.2"),
        "a cited address ends before Chinese or Thai text, is not taken from raw thinking, and counts once per page",
        ("cited",),
    ),
    Correction(
        *("addresses", 2, "0.2"),
        "a session id does not make another page, a route after “#” does, and hosts are spelt as browsers spell them",
        ("gold_retrieved", "gold_cited"),
    ),
    Correction(
        "quotes",
        2,
        "0.2",
        "a quote matches only whole figures and words, with any style of quotation mark",
        ("evidence_shown",),
    ),
    FILTERED,
    Correction(
        *("pooling", 2, "0.2"),
        "built-in agents, hidden runs and runs that have barely started are left out of means and comparisons",
        ("retrieval_bound", "delta_skip", "closed_book_run"),
    ),
    # These change nothing that an older bundle holds.
    Correction("ranks", 2, "0.2", "tied models share a rank"),
    Correction("costs", 2, "0.2", "a shared search is charged alike to every model that used it"),
    Correction("baseline", 2, "0.2", "a researcher chooses which human baseline is reported"),
]
RULE_VERSIONS = {correction.rule: correction.version for correction in CORRECTIONS}


class FormerRules(NamedTuple):
    """The rules as they were before one release's corrections."""

    corrections: list[Correction]
    answers: Rules
    report: Callable[[Json, Json, Mapping[int, Mapping[int, bool]]], Json]
    """Given today's report, the protocol, and whether each run got each question right."""
    report_keys: frozenset[str]

    def later_than(self, versions: Mapping[str, int]) -> Iterator[Correction]:
        """The corrections that came after a bundle with these versions."""
        return (correction for correction in self.corrections if versions[correction.rule] < correction.version)


@cache
def former_rules() -> list[FormerRules]:
    """The latest first."""
    from civi.compat._rules_0_1 import citations, evidence, figures, selection

    answers = Rules(selection.read_selection, citations.cited_urls, evidence.includes_page, evidence.evidence_shown)
    since_0_1 = [
        correction for correction in CORRECTIONS if correction.release == "0.2" and correction not in OF_AUTHORITY
    ]
    return [FormerRules(since_0_1, answers, figures.report_as_pooled, figures.REPORT_KEYS)]
