"""Questions that may be at fault themselves, and official pages that agents fail to find."""

from collections import Counter, defaultdict

from civi.text import counted
from curation.models import Institution, Page
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.arise import Mode
from evaluation.results import lineup, metrics
from evaluation.results.authority import citations_of
from evaluation.results.exhibit import Action, Entry, Exhibit, of_count, of_rate
from evaluation.results.exhibits.wording import EQUAL_WEIGHT, NO_ANSWERS, NO_DIAGNOSIS, shortened
from evaluation.results.facts import Array, RunFacts
from evaluation.results.metrics import Rate
from evaluation.results.scope import Scope
from validation.models import Question

ROWS_SHOWN = 30
SITES_SHOWN = 3
MISSED = "A miss is a diagnosed wrong answer in which the model searched and the page was not among the results."
MISS_COLUMNS = ["Misses", "Share of answers with a search", "Cited instead"]


def _per_question(runs: list[RunFacts], mark: str, within: Array) -> Array:
    return sum((run[mark] & within for run in runs), within * 0)


def suspects(scope: Scope) -> Exhibit:
    title, runs = "Suspect questions", lineup.one_diagnosed_per_model(scope.agentic)
    # The built-in agents fail sound questions too, so they have a say only where there is no model.
    runs = [run for run in runs if run.run.model not in BUILTIN_AGENTS] or runs
    if not metrics.tally(runs, scope.mask, "diagnosed"):
        return Exhibit(title, NO_DIAGNOSIS)
    stuck, asked = _per_question(runs, Mode.COMPREHENSION, scope.mask), _per_question(runs, "scored", scope.mask)
    ids, places = scope.questions.ids.tolist(), (2 * stuck > asked).nonzero()[0].tolist()
    if not places:
        return Exhibit(title, "No question is suspect: there is none that most models get wrong even with the source.")
    revised = set(scope.study.questions.exclude(revises=None).values_list("revises", flat=True))
    places.sort(key=lambda at: (ids[at] in revised, -stuck[at] / asked[at], -stuck[at]))
    shown = {ids[at]: at for at in scope.start_of(places, ROWS_SHOWN)}
    questions = Question.objects.only("code", "stem").in_bulk(shown)
    rows = [
        [
            Entry(questions[pk].code, url=scope.url("dashboards:question", pk)),
            Entry(questions[pk].stem),
            of_count(int(stuck[at]), scope.answers(runs, question=pk, mode=Mode.COMPREHENSION)),
            of_count(int(asked[at]), scope.answers(runs, question=pk)),
            Entry("Sent back or repaired")
            if pk in revised
            else Entry("", actions=[Action("Send back", scope.url("dashboards:send-back", pk), {"from": "suspects"})]),
        ]
        for pk, at in shown.items()
    ]
    return Exhibit(
        title,
        f"Most models get {counted(len(places), 'question')} wrong even with the source, so the fault may lie with "
        "the wording or the gold answer.",
        ["Id", "Question", "Models wrong with the source", "Models asked", "Validation"],
        rows,
        notes=[
            "A question that is sent back gets two fresh verdicts. This release and its results do not change.",
            *shortened(len(rows), len(places)),
        ],
        runs=runs,
    )


def institutions(scope: Scope) -> Exhibit:
    title, runs = "Institutions whose pages agents miss", lineup.one_diagnosed_per_model(scope.agentic)
    groups = _misses(runs, scope.questions.institution, scope.mask)
    if not groups:
        return Exhibit(title, _no_misses(scope, runs))
    known, rows = Institution.objects.select_related("jurisdiction").in_bulk(groups), []
    for pk in scope.start_of(list(groups), ROWS_SHOWN):
        url = scope.url("dashboards:institutions", institution=pk) + "#missed-pages"
        name = Entry(known[pk].name, url=url, note=known[pk].jurisdiction.name)
        rows.append([name, *_missed(scope, runs, *groups[pk], institution=pk)])
    return Exhibit(
        title,
        f"The most misses, {rows[0][1].text}, fall on the pages of {rows[0][0].text}.",
        ["Institution", *MISS_COLUMNS],
        rows,
        notes=[MISSED, EQUAL_WEIGHT, *shortened(len(rows), len(groups))],
        runs=runs,
    )


def missed_pages(scope: Scope) -> Exhibit:
    title, runs, within = "Official pages that agents miss", lineup.one_diagnosed_per_model(scope.agentic), scope.mask
    if chosen := released_institutions(scope).get(scope.query.get("institution", "")):
        title, within = f"{title}: {chosen.name}", within & (scope.questions.institution == chosen.pk)
    groups = _misses(runs, scope.questions.page, within)
    if not groups:
        return Exhibit(title, _no_misses(scope, runs))
    shown = scope.start_of(list(groups), ROWS_SHOWN)
    pages = Page.objects.select_related("institution").in_bulk(shown)
    rows = [
        [
            Entry(str(pages[pk]), note=pages[pk].url if pages[pk].title else ""),
            Entry(pages[pk].institution.name),
            *_missed(scope, runs, *groups[pk], source=pk),
        ]
        for pk in shown
    ]
    return Exhibit(
        title,
        f"Agents miss {counted(len(groups), 'page')} at least once, and “{rows[0][0].text}” most often.",
        ["Page", "Institution", *MISS_COLUMNS],
        rows,
        notes=[MISSED, EQUAL_WEIGHT, *shortened(len(rows), len(groups))],
        runs=runs,
    )


def released_institutions(scope: Scope) -> dict[str, Institution]:
    ids = set(scope.questions.institution[scope.mask].tolist())
    found = Institution.objects.filter(pk__in=ids).select_related("jurisdiction").order_by("name")
    return {str(institution.pk): institution for institution in found}


def _no_misses(scope: Scope, runs: list[RunFacts]) -> str:
    diagnosed = metrics.tally(runs, scope.mask, "diagnosed")
    return "No diagnosed failure here searched and missed its page." if diagnosed else NO_DIAGNOSIS


def _misses(runs: list[RunFacts], group: Array, within: Array) -> dict[int, tuple[Rate, Counter[str]]]:
    """For each group of questions with a miss, most misses first: how often, and the hosts cited in those answers."""
    missed, searched = (
        Counter(group.repeat(_per_question(runs, mark, within)).tolist()) for mark in ("gold_missed", "searched")
    )
    sites: dict[int, Counter[str]] = defaultdict(Counter)
    for run in runs:
        cited = citations_of(run)
        chosen = (run["gold_missed"] & within)[cited.question]
        for pk, host in zip(group[cited.question[chosen]].tolist(), cited.host[chosen].tolist(), strict=True):
            sites[pk][cited.hosts[host]] += 1
    return {pk: (Rate(misses, searched[pk]), sites[pk]) for pk, misses in missed.most_common()}


def _missed(scope: Scope, runs: list[RunFacts], rate: Rate, sites: Counter[str], **filters: int) -> list[Entry]:
    url = scope.answers(runs, behaviour="gold_missed", **filters)
    cited = ", ".join(f"{host} ({urls:,})" for host, urls in sites.most_common(10 if scope.in_full else SITES_SHOWN))
    return [of_count(rate.k, url), of_rate(rate, url, with_n=True), Entry(cited or "Nothing")]


def gold_answers(scope: Scope) -> Exhibit:
    title, runs = "Questions and gold answers", lineup.one_per_model(scope.headline)
    if not scope.mask.any():
        return Exhibit(title, NO_ANSWERS)
    right, asked = (_per_question(runs, mark, scope.mask).tolist() for mark in ("right", "scored"))
    rows = []
    for at, question in enumerate(scope.release.questions.order_by("pk").only("code", "stem", "options", "answer")):
        if scope.mask[at]:
            gold = "; ".join(
                f"{letter}. {text}" for letter, text in question.lettered_options if letter in question.answer
            )
            rows.append(
                [Entry(question.code), Entry(question.stem), Entry(gold), of_count(right[at]), of_count(asked[at])]
            )
    return Exhibit(
        title,
        "Keep these off the open web: a search agent that can find them can no longer be tested with them.",
        ["Id", "Question", "Gold answer", "Models right", "Models asked"],
        rows,
        runs=runs,
    )
