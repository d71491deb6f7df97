"""Which model is most accurate, and how that stands against people."""

from dataclasses import replace
from itertools import groupby

from civi.caching import cached
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_count, of_parts, of_points, of_rate, padded
from civi.exhibits.exhibit import Exhibit, with_advice
from civi.exhibits.phrases import gap, listed, margin
from civi.formatting import percent
from civi.grouping import grouped
from civi.statistics.comparisons import human_mean
from civi.statistics.proportions import mean_sd
from civi.text import counted
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.results import run_groups
from evaluation.results._warnings import over_pages
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import ACCURACY_AXIS, MODE_LABELS, NO_ANSWERS, WILSON
from evaluation.results.scope import NEARLY_COMPLETE, Scope


def leaderboard(scope: Scope) -> Exhibit:
    title, runs = "Leaderboard", scope.headline
    rates = [metrics.accuracy(run, scope.mask) for run in runs]
    if not any(rate.n and scope.counts(run) for run, rate in zip(runs, rates, strict=True)):
        return Exhibit(title, NO_ANSWERS)
    ranked = [run for run, rate in zip(runs, rates, strict=True) if rate.n and scope.counts(run)]
    ranks = _ranks([rate.value for rate in rates[: len(ranked)]])
    wins = _clear_wins(scope, ranked)
    rows = [
        [
            of_run(scope, run),
            over_pages(of_rate(rate, scope.answers([run])), scope, [run], scope.mask),
            Entry(None, percent, metrics.clustered_accuracy(run, scope.mask), url=scope.answers([run])),
            *(_standing(scope, ranked, ranks, place, wins) if place < len(ranked) else [of_count(None), Entry()]),
            _outcome(scope, run, "scored"),
            _outcome(scope, run, "unscored"),
            *([_main_failure(scope, run)] if run.is_agentic else []),
        ]
        for place, (run, rate) in enumerate(zip(runs, rates, strict=True))
    ]
    columns = ["Model", "Accuracy", "Clustered by page", "Rank", "Can’t be told from rank", "Scored", "Unscored"]
    columns += ["Main failure"] * runs[0].is_agentic
    people = _people(scope)
    sized = [[row[0], replace(row[1], n=rate.n)] for row, rate in zip(rows, rates, strict=True)]
    notes = [
        f"{WILSON} The clustered interval allows for questions that share a source page.",
        "Ranks are told apart by paired tests on common questions, clustered by page, at 5% after Holm’s correction.",
        "Runs with equal accuracy share a rank.",
    ]
    if others := len(scope.runs_in(scope.condition)) - len(runs):
        notes.append(f"Left out as repeats or smaller runs of the same set-up: {counted(others, 'run')}.")
    return Exhibit(
        title,
        _leader_finding(scope, ranked, wins, people),
        columns,
        rows,
        [padded(people, len(columns))] if people else [],
        dots(sized, {"Accuracy": 1}, ACCURACY_AXIS, ("Human baseline", people[1]) if people else None),
        notes,
        runs,
        warnings=_later_repeats(scope, runs),
    )


def _later_repeats(scope: Scope, shown: list[RunFacts]) -> list[str]:
    """A system may have changed between them, and then the row here is out of date."""
    rows = {run_groups.setup(facts.run): facts for facts in shown}
    return [
        with_advice(
            f"{facts.name} began later, on {facts.run.started_on}, and scores {percent(rate.value)}, but the row "
            f"of {row.name} is from {row.run.started_on}.",
            "give a changed system’s run a new label",
        )
        for facts in scope.runs_in(scope.condition)
        if (row := rows[run_groups.setup(facts.run)]).run.started_on < facts.run.started_on
        and facts.run.subset_id == row.run.subset_id
        and (rate := metrics.accuracy(facts, scope.mask)).n
    ]


def _clear_wins(scope: Scope, runs: list[RunFacts]) -> set[tuple[int, int]]:
    slot = "wins", scope.release.pk, scope.condition, tuple(scope.filters.items())
    version = hash(scope.mask.tobytes()), *((run.run.pk, run.version) for run in runs)
    return cached(slot, version, lambda: metrics.clear_wins(runs, scope.mask), lambda wins: 100 * len(wins))


def _ranks(accuracies: list[float | None]) -> list[int]:
    """Standard competition ranks, as in 1, 2, 2, 4, for a list that is in order."""
    return [accuracies.index(accuracy) + 1 for accuracy in accuracies]


def _standing(
    scope: Scope, ranked: list[RunFacts], ranks: list[int], place: int, wins: set[tuple[int, int]]
) -> list[Entry]:
    """A rank links to its run set against the next one. A span of ranks links to the farthest of them."""

    def against(other: int) -> str:
        return scope.url("dashboards:compare", first=ranked[place].run.pk, second=ranked[other].run.pk)

    def span(within: list[int]) -> Entry:
        first, last = within[0], within[-1]
        text = f"{first}–{last}" if last > first else str(first)
        return Entry(text, url=against(alike[first if first < ranks[place] else last]))

    others = (other for other in range(len(ranked)) if other != place)
    alike = {ranks[other]: other for other in others if not {(place, other), (other, place)} & wins}
    spans = [span(list(within)) for is_alike, within in groupby(sorted(set(ranks)), alike.__contains__) if is_alike]
    neighbour = place + 1 if place + 1 < len(ranked) else place - 1
    url = against(neighbour) if len(ranked) > 1 else scope.answers(ranked)
    return [of_count(ranks[place], url), of_parts(spans, "none")]


def _outcome(scope: Scope, run: RunFacts, outcome: str) -> Entry:
    return of_count(metrics.tally([run], scope.mask, outcome), scope.answers([run], outcome=outcome))


def _main_failure(scope: Scope, run: RunFacts) -> Entry:
    modes = metrics.main_failures(run, scope.mask)
    return (
        Entry(", ".join(MODE_LABELS[mode] for mode in modes), url=scope.answers([run], mode=modes))
        if modes
        else Entry()
    )


def _people(scope: Scope) -> list[Entry]:
    """The human baseline's name and accuracy, or nothing."""
    estimate = human_mean(scope.human_answers)
    spread = mean_sd(sum(own.values()) / len(own) for own in scope.human_answers.values())
    if not (estimate and spread and scope.baseline):
        return []
    note = f"{counted(estimate.participants, 'person', 'people')}, {counted(estimate.questions, 'question')}"
    extras = {"SD": Entry(spread.sd, lambda sd: f"SD {gap(sd)}")} if spread.sd is not None else {}
    url = scope.baseline.baseline.url("results")
    return [
        Entry("Human baseline", note=note, extras=extras),
        Entry(estimate.value, percent, estimate.interval, url=url),
    ]


def _leader_finding(scope: Scope, ranked: list[RunFacts], wins: set[tuple[int, int]], people: list[Entry]) -> str:
    best = metrics.accuracy(ranked[0], scope.mask)
    finding = f"{ranked[0].name} answers {percent(best.value)} of {counted(best.n, 'question')} correctly"
    if tied := [run.name for run in ranked[1:] if metrics.accuracy(run, scope.mask).value == best.value]:
        finding += f", level with {listed(tied)}"
    elif len(ranked) > 1:
        told_apart = {(0, 1): "clearly ahead of", (1, 0): "though on their common questions it is behind"}
        verb = next((words for pair, words in told_apart.items() if pair in wins), "and can’t be told apart from")
        finding += f", {verb} {ranked[1].name}"
    finding += f"; people score {people[1].text} on their subset." if people else "."
    [latest] = run_groups.one_per_model(run for run in ranked if run.run.model == ranked[0].run.model)
    if latest.run.label != ranked[0].run.label:
        score = percent(metrics.accuracy(latest, scope.mask).value)
        finding += f" The leading run is not that system’s latest: {latest.name} scores {score}."
    return finding


def matched(scope: Scope) -> Exhibit:
    title, people, within = "Models and people on the same questions", _people(scope), scope.put_to_people
    if not people:
        return Exhibit(title, "No person has answered these questions yet. Set up a human baseline to compare with.")
    rows, shortfalls, shifts = [], {}, {}
    used: list[RunFacts] = []
    setups = grouped(scope.runs, lambda facts: run_groups.setup(facts.run))
    for headline in scope.headline:
        run = max([headline, *setups[run_groups.setup(headline.run)]], key=lambda run: metrics.accuracy(run, within).n)
        on_subset, in_full = metrics.accuracy(run, within), metrics.accuracy(headline, scope.mask)
        url = scope.answers([run], people="yes")
        behind = metrics.behind_people(run, scope.human_answers, within)
        if behind and scope.counts(headline):
            shortfalls[run] = behind.value
            shifts[headline] = abs(metrics.minus(on_subset.value, in_full.value) or 0)
        used += dict.fromkeys([headline, run])
        rows.append(
            [
                of_run(scope, headline),
                over_pages(
                    replace(of_rate(on_subset, url, with_n=True), note="" if run is headline else f"from {run.name}"),
                    scope,
                    [run],
                    within,
                ),
                of_rate(in_full, scope.answers([headline]), with_n=True),
                of_points(behind.value, behind.interval, url) if behind else of_points(None),
            ]
        )
    if not shortfalls:
        return Exhibit(title, "No model has answered the questions that people did. Start a run that includes them.")
    enough = NEARLY_COMPLETE * max(metrics.accuracy(run, within).n for run in shortfalls)
    best = min((run for run in shortfalls if metrics.accuracy(run, within).n >= enough), key=shortfalls.__getitem__)
    shift = metrics.mean(shifts[run] for run in scope.models(shifts))
    return Exhibit(
        title,
        f"On the questions that people answered, the best model, {best.name}, is {margin(-shortfalls[best])} them.",
        ["Model", "Matched questions", "All questions", "People minus model (points)"],
        rows,
        [padded(people, 4)],
        dots(rows, {"Matched questions": 1, "All questions": 2}, ACCURACY_AXIS, ("Human baseline", people[1])),
        [
            f"A model’s two accuracies differ by {gap(shift)} on average.",
            "Models’ intervals are Wilson’s. Those that involve people allow for other people and other questions.",
        ],
        used,
    )


def all_runs(scope: Scope) -> Exhibit:
    title, runs = "All runs", scope.runs
    if not runs:
        return Exhibit(title, NO_ANSWERS)
    scored, unscored = (metrics.tally(runs, scope.mask, mark) for mark in ("scored", "unscored"))
    failures = {"no_selection": "No selection", "unread": "Unread"}
    counted_wrong = "A reply that selects nothing, or that the rules could not read, is wrong."
    if runs[0].run.is_open:
        failures = {"incomplete": "Incomplete", "wrong_claim": "Wrong", "declined": "Declined"}
        counted_wrong = "Only a right reply counts towards accuracy."
    outcomes = ("scored", "unscored", "right", *failures, "cut_off")
    rows = [
        [
            of_run(scope, run),
            Entry(run.run.get_condition_display()),
            over_pages(of_rate(metrics.accuracy(run, scope.mask), scope.answers([run])), scope, [run], scope.mask),
            *[_outcome(scope, run, outcome) for outcome in outcomes],
        ]
        for run in runs
    ]
    return Exhibit(
        title,
        f"{counted(len(runs), 'run has', 'runs have')} {counted(scored, 'scored answer')} and {unscored:,} unscored.",
        ["Model", "Condition", "Accuracy", "Scored", "Unscored", "Right", *failures.values(), "Cut off"],
        rows,
        notes=[
            "Unscored questions met an outage or have not been put yet. They are in no denominator.",
            f"{counted_wrong} A reply that was cut off at the token limit is scored as it stands.",
        ],
        runs=runs,
    )
