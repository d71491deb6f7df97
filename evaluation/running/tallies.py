"""Each run's progress and score, for the list of runs, a job's live view and the terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from civi.statistics.proportions import share
from evaluation.judging.agreement import JudgeAgreement, judge_agreements
from evaluation.measures.facts import totals_of
from evaluation.measures.metrics import too_many_unread
from evaluation.models import Run
from validation.models import Release

_FIELDS = {
    name: name
    for name in ("scored", "right", "no_selection", "diagnosed", "priced", "incomplete", "wrong_claim", "declined")
}
_FIELDS |= {"cut_off": "truncated", "unread": "abstained", "spent": "known_cost"}


def release_query(release: Release) -> str:
    """What keeps a page about runs or results on this release."""
    return f"?{urlencode({'release': release.name})}"


@dataclass(frozen=True)
class RunRow:
    run: Run
    scored: int = 0
    right: int = 0
    truncated: int = 0
    """Cut off at the token limit."""
    no_selection: int = 0
    abstained: int = 0
    """The rules gave no reading, and nothing else has read the reply."""
    diagnosed: int = 0
    priced: int = 0
    known_cost: float | None = None
    incomplete: int = 0
    wrong_claim: int = 0
    declined: int = 0
    agreement: JudgeAgreement | None = None
    """Of an open run's judge with people."""

    @property
    def unscored(self) -> int:
        return self.run.size - self.scored

    @property
    def query(self) -> str:
        """The query string for the explorer, which lists the answers behind each count."""
        return f"{release_query(self.run.release)}&run={self.run.pk}" + "&form=open" * self.run.is_open

    @property
    def many_unread(self) -> bool:
        return too_many_unread(self.abstained, self.scored)

    @property
    def wrong(self) -> int:
        return self.scored - self.right

    @property
    def accuracy(self) -> float | None:
        return share(self.right, self.scored)


def run_rows(runs: Iterable[Run]) -> list[RunRow]:
    """One query, and one more for the runs that have changed since they were last counted."""
    runs = list(runs)
    totals, agreements = totals_of(runs), judge_agreements((run.release_id, run.judge) for run in runs if run.judge)
    return [
        RunRow(
            run,
            **{_FIELDS[name]: totals[run.pk][name] for name in _FIELDS if run.pk in totals},
            agreement=agreements.get((run.release_id, run.judge)),
        )
        for run in runs
    ]
