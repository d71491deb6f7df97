"""The paper's metrics and the ARISE split, for a run on any part of the questions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from civi.statistics.comparisons import (
    HumanEstimate,
    PairedDifference,
    holm,
    human_model_gap,
    paired_difference_of_pages,
)
from civi.statistics.proportions import Interval, Rate, clustered_interval, t_interval
from evaluation.arise import Mode
from evaluation.measures.facts import Array, Questions, RunFacts

ALWAYS_SEARCHES = 0.99
SIGNIFICANCE = 0.05
_ENOUGH = 30
MODES = [mode for mode in Mode if mode not in (Mode.UNDIAGNOSED, Mode.UNATTRIBUTED)]


def count(mask: Array) -> int:
    return mask.tobytes().count(1)


def rate(hits: Array, among: Array) -> Rate:
    return Rate(count(hits & among), count(among))


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of those that are defined."""
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def minus(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


def _by_page(questions: Questions, *masks: Array) -> Array:
    """A row for each page, with its count of each mask."""
    import numpy as np

    pages = questions.cluster.max() + 1
    return np.array([np.bincount(questions.cluster[mask], minlength=pages) for mask in masks]).T


def accuracy(run: RunFacts, within: Array) -> Rate:
    return rate(run["right"], run["scored"] & within)


def clustered_accuracy(run: RunFacts, within: Array) -> Interval | None:
    return clustered_interval(_by_page(run.questions, run["right"] & within, run["scored"] & within))


def mean_accuracy_interval(runs: Sequence[RunFacts], within: Array) -> Interval | None:
    """The interval for the mean of the runs' accuracies.

    They answered the same pages, so a page's errors are summed over runs.
    """
    import numpy as np

    rates = {run: own for run in runs if (own := accuracy(run, within)).n}
    if not rates:
        return None
    cluster, places = runs[0].questions.cluster[within], within.nonzero()[0]
    errors = sum((run["right"][places] - k / n) * run["scored"][places] / n for run, (k, n) in rates.items())
    pages = len(np.unique(cluster[np.any([run["scored"][places] for run in rates], axis=0)]))
    squares = float((np.bincount(cluster, errors) ** 2).sum())
    if pages < 2 or squares < 1e-18:
        return None
    se = math.sqrt(squares * pages / (pages - 1)) / len(rates)
    return t_interval(sum(k / n for k, n in rates.values()) / len(rates), se, pages - 1, within=(0.0, 1.0))


def barely_started(run: RunFacts, within: Array) -> bool:
    """Whether it has scored under half of its questions here, or in all under both 30 and a tenth of the release."""
    scored, asked = count(run["scored"] & within), count(run["asked"] & within)
    return not scored or 2 * scored < asked or run.scored < min(_ENOUGH, len(within) / 10)


def too_many_unread(unread: int, replies: int) -> bool:
    """Whether over 2% are unread, which calls for a warning beside their figures."""
    return 50 * unread > replies


def pages_in(questions: Questions, mask: Array) -> int:
    return count(_by_page(questions, mask)[:, 0] > 0)


def search_rate(run: RunFacts, within: Array) -> Rate:
    """The share of answers that searched.

    Not defined if any answer leaves its search unreported: those that do report one are no fair sample.
    """
    if (run["search_unknown"] & within).any():
        return Rate(0, 0)
    return rate(run["searched"], run["scored"] & within)


def no_search_accuracy(run: RunFacts, within: Array) -> Rate:
    if (searches := search_rate(run, within).value) is None or searches >= ALWAYS_SEARCHES:
        return Rate(0, 0)
    return accuracy(run, run["not_searched"] & within)


def delta_skip(run: RunFacts, closed_book: RunFacts | None, within: Array) -> float | None:
    """Accuracy without a search, minus closed-book accuracy.

    Not defined unless the closed-book run was put all of this run's questions, and neither is barely started.
    """
    whole = run["asked"] & within
    if closed_book is None or (whole & ~closed_book["asked"]).any():
        return None
    if barely_started(run, within) or barely_started(closed_book, whole):
        return None
    return minus(no_search_accuracy(run, within).value, accuracy(closed_book, whole).value)


def difference(first: RunFacts, second: RunFacts, within: Array) -> PairedDifference | None:
    """The difference in accuracy on the questions that both have scored."""
    only_first, only_second = first["right"] & second["wrong"], first["wrong"] & second["right"]
    common = first["scored"] & second["scored"]
    pages = _by_page(first.questions, only_first & within, only_second & within, common & within)
    return paired_difference_of_pages(pages)


def behind_people(run: RunFacts, people: Mapping[str, Mapping[int, bool]], within: Array) -> HumanEstimate | None:
    """People minus the model, on the questions that both answered."""
    answered = within & run["scored"]
    scores = zip(run.questions.ids[answered].tolist(), run["right"][answered].tolist(), strict=True)
    return human_model_gap(people, dict(scores))


def clear_wins(runs: Sequence[RunFacts], within: Array) -> set[tuple[int, int]]:
    """The places (better, worse) of each pair that differs after Holm's correction over all pairs."""
    pairs = {
        (first, second): found
        for first, second in combinations(range(len(runs)), 2)
        if (found := difference(runs[first], runs[second], within))
    }
    adjusted = holm([found.p_value for found in pairs.values()])
    return {
        (first, second) if found.difference > 0 else (second, first)
        for ((first, second), found), p_value in zip(pairs.items(), adjusted, strict=True)
        if p_value is not None and p_value < SIGNIFICANCE
    }


def tally(runs: Iterable[RunFacts], within: Array, *marks: str) -> int:
    """The answers that bear all the marks, pooled over runs."""
    total = 0
    for run in runs:
        mask = within
        for mark in marks:
            mask = mask & run[mark]
        total += count(mask)
    return total


def per_question(masks: Iterable[Array], within: Array) -> Array:
    """At each question, how many of the masks are true."""
    return sum(masks, within * 0) * within


def failure_share(runs: Sequence[RunFacts], within: Array, mode: str) -> Rate:
    """A mode's share of the diagnosed failures, pooled over runs.

    A share that unattributed failures may belong to is unknown.
    """
    if mode not in (Mode.COMPREHENSION, Mode.UNATTRIBUTED) and tally(runs, within, Mode.UNATTRIBUTED):
        return Rate(0, 0)
    return Rate(tally(runs, within, mode), tally(runs, within, "diagnosed"))


def mean_failure_share(runs: Sequence[RunFacts], within: Array, mode: str) -> float | None:
    return mean(failure_share([run], within, mode).value for run in well_diagnosed(runs, within))


def well_diagnosed(runs: Sequence[RunFacts], within: Array) -> list[RunFacts]:
    """Those with at least 30, or half, of their failures diagnosed. If there are none, those with any."""
    begun = {run: done for run in runs if (done := tally([run], within, "diagnosed"))}
    return [run for run, done in begun.items() if done >= min(_ENOUGH, tally([run], within, "wrong") / 2)] or [*begun]


def main_failures(run: RunFacts, within: Array) -> list[Mode]:
    """More than one where they tie, and none without a diagnosis."""
    counts = {mode: tally([run], within, mode) for mode in MODES}
    if unattributed := tally([run], within, Mode.UNATTRIBUTED):
        # A mode is the main one only if it stays so, whichever mode those failures belong to.
        first = max(counts, key=counts.__getitem__)
        rival = max(failures for mode, failures in counts.items() if mode != first)
        return [first if counts[first] > rival + unattributed else Mode.UNATTRIBUTED]
    return [mode for mode, failures in counts.items() if failures and failures == max(counts.values())]
