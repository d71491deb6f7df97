"""How far each run is and how it is doing, quick enough to ask for every second."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from django.core.cache import cache
from django.db.models import Count, Q, Sum

from civi.statistics.proportions import share
from evaluation.models import Answer, Run
from validation.models import Release

_WRONG = Q(correct=False)
_COUNTS = {
    "scored": Count("pk"),
    "right": Count("pk", filter=~_WRONG),
    "truncated": Count("pk", filter=Q(cut_off=True)),
    "no_selection": Count("pk", filter=Q(letters="")),
    "abstained": Count("pk", filter=Q(letters=None)),
    "diagnosed": Count("diagnosis", filter=_WRONG),
    "priced": Count("cost"),
    "known_cost": Sum("cost"),
}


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

    @property
    def unscored(self) -> int:
        return self.run.size - self.scored

    @property
    def query(self) -> str:
        """For the explorer, which lists the answers behind each count."""
        return f"{release_query(self.run.release)}&run={self.run.pk}"

    @property
    def wrong(self) -> int:
        return self.scored - self.right

    @property
    def accuracy(self) -> float | None:
        return share(self.right, self.scored)


def run_rows(runs: Iterable[Run]) -> list[RunRow]:
    """Counting answers needs only an index. The rest is worked out again just for the runs that have moved."""
    runs = list(runs)
    sizes = dict(Answer.objects.filter(run__in=runs).values_list("run").annotate(Count("question")))
    diagnosed = Answer.objects.filter(run__in=Run.objects.filter(parent__in=runs, condition=Run.Condition.INJECTION))
    injections = dict(diagnosed.values_list("run__parent").annotate(Count("question")))
    keys = {
        run.pk: f"tally/{run.pk}/{run.created_at.timestamp()}/{run.scores_version}/{size}/{injections.get(run.pk)}"
        for run in runs
        if (size := sizes.get(run.pk))
    }
    known = cache.get_many(keys.values())
    moved = Answer.objects.filter(run__in=[pk for pk, key in keys.items() if key not in known])
    fresh = {keys[counts.pop("run")]: counts for counts in map(dict, moved.values("run").annotate(**_COUNTS))}
    cache.set_many(fresh, timeout=None)
    return [RunRow(run, **(known | fresh).get(keys.get(run.pk, ""), {})) for run in runs]
