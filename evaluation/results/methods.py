"""A methods section, written from what the study really did."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Count, Max, Min, Q

from civi.exhibits.phrases import listed
from civi.formatting import decimal, percent
from civi.grouping import grouped
from civi.models import Study
from civi.statistics.agreement import agreement
from civi.text import counted
from curation.models import Snapshot
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.agent.settings import unused_in
from evaluation.arise import Mode
from evaluation.baseline.models import Baseline
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.models import Answer, Run
from evaluation.results import run_groups
from evaluation.results._warnings import THRESHOLD
from evaluation.results.authority import RESAMPLES
from evaluation.results.exhibit import full_name
from evaluation.results.scope import Scope
from validation.judging.agreement import agreement_table
from validation.judging.calibration import calibration_described
from validation.judging.catch_rates import CatchRates
from validation.models import Form, Question

STATISTICS = (
    "Accuracy has a 95% Wilson interval, and a second interval clustered by source page. Runs are compared on their "
    "common questions by a paired t test clustered by page, with Holm’s correction across the leaderboard’s pairs. "
    f"meanAHR has a 95% percentile bootstrap interval from {RESAMPLES:,} seeded resamples of questions."
)
_POOLING = (
    "Means, ranks and findings leave out built-in agents and barely started runs, unless there are no others: "
    f"{THRESHOLD}."
)
HIDDEN_RUNS = "Hidden runs"
GIVEN = {
    "agentic": "the model had a search tool, and nothing told it to use it",
    "native": "the provider searched with its own engine, and only the sources that it reported are known",
    "closed-book": "the model had no tool and no context",
    "rag": "the model was given the results of one search for the question’s stem",
}


def methods(study: Study, scope: Scope | None) -> list[tuple[str, str]]:
    """Headings and their paragraphs. They describe the whole release, whatever the filters."""
    return [(heading, text) for heading, text in _paragraphs(study, scope) if text]


def _paragraphs(study: Study, scope: Scope | None) -> Iterator[tuple[str, str]]:
    if study.is_demo:
        yield "Demo data", "This study’s places, pages, questions and verdicts are made up. It shows how CIVI works."
    if scope is None:
        yield from validation_methods(study)
        return
    scope = Scope(scope.release, {"form": scope.form}) if scope.filters.keys() - {"form"} else scope
    yield "Questions", _questions(scope)
    yield from validation_methods(study)
    yield "Human baseline", _people(scope)
    for runs in grouped(scope.runs, lambda facts: run_groups.setup(facts.run)[2:]).values():
        yield runs[0].run.get_condition_display(), _runs(runs)
    if scope.runs:
        yield "Scoring", _grading(scope) if scope.form == Form.OPEN else _scoring(scope)
        yield "Diagnosis", _diagnosis(scope)
        yield "Statistics", f"{STATISTICS} {_POOLING}"
    if hidden := [full_name(facts) for facts in scope.hidden_runs]:
        yield HIDDEN_RUNS, f"A researcher hid {listed(hidden)} from these results."


def _questions(scope: Scope) -> str:
    release, questions = scope.release, scope.release.questions.filter(form=scope.form)
    kind = "open question" if scope.form == Form.OPEN else "multiple-choice question"
    pages, institutions = (len(set(ids.tolist())) for ids in (scope.questions.page, scope.questions.institution))
    sentences = [
        f"Release {release.name} (content hash {release.content_hash[:12]}), frozen on {release.frozen_at:%Y-%m-%d}, "
        f"holds {counted(release.size_of(scope.form), kind)} from {counted(pages, 'page')} of "
        f"{counted(institutions, 'institution')}.",
        *(
            f"By {axis}: {', '.join(f'{part.label} {metrics.count(part.mask):,}' for part in scope.parts(axis))}."
            for axis in scope.axes
        ),
    ]
    if others := release.size - release.size_of(scope.form):
        sentences.append(f"It also holds {others:,} of the other form, which are in none of these figures.")
    origins = questions.values_list("origin", "model").annotate(Count("pk")).order_by("origin", "model")
    made = [
        f"{number:,} {'written by a member' if origin == Question.Origin.WRITTEN else origin}"
        + (f" (model: {model})" if model else "")
        for origin, model, number in origins
    ]
    sentences.append(f"By origin: {listed(made)}.")
    taken = Snapshot.objects.filter(pk__in=questions.values("snapshot")).aggregate(Min("taken_at"), Max("taken_at"))
    if all(taken.values()):
        days = dict.fromkeys(f"{moment:%Y-%m-%d}" for moment in taken.values())
        sentences.append(f"The pages’ text was stored {'between' if len(days) > 1 else 'on'} {listed(days)}.")
    if elsewhere := questions.filter(validated_elsewhere=True).count():
        sentences.append(f"{counted(elsewhere, 'question was', 'questions were')} imported as validated elsewhere.")
    return " ".join(sentences)


def validation_methods(study: Study) -> Iterator[tuple[str, str]]:
    yield "Validation", _validation(study)
    yield "Calibration", calibration_described(study)
    yield "Planted faults", CatchRates(study).described()


def _validation(study: Study) -> str:
    table = agreement_table(study)
    agreed = agreement(table)
    if not agreed.n:
        return "No question has two verdicts in this study, so agreement is not defined."
    coefficients = {"Cohen’s κ": agreed.kappa, "Gwet’s AC1": agreed.ac1, "Krippendorff’s α": agreed.alpha}
    beyond_chance = agreed.kappa.undefined_because or (
        ", ".join(f"{name} = {decimal(found.value, 3)}" for name, found in coefficients.items()) + "."
    )
    return (
        f"{counted(agreed.n, 'question has', 'questions have')} first verdicts from two validators, on source "
        "derivability, concrete consequence, jurisdictional precision and source attribution. Both passed "
        f"{table[0][0]:,} on all four. Raw agreement is {percent(agreed.raw.value)}. {beyond_chance}"
    )


def _people(scope: Scope) -> str:
    if not (people := scope.baseline):
        return ""
    spread = f", with a sample SD of {decimal(people.sd * 100, 1)} points" if people.sd is not None else ""
    languages = scope.parts("language")
    asked = [part.label for part in languages if (part.mask & scope.put_to_people).any()]
    only = f" (language: {asked[0]})" if len(languages) > len(asked) == 1 else ""
    return (
        f"{counted(people.participants, 'participant was', 'participants were')} given the same "
        f"{counted(people.questions, 'question')}{only}. Their mean accuracy is {percent(people.mean)}{spread}."
        + " Their answers were gathered elsewhere and imported." * people.baseline.imported
        + _who_counts(people.baseline)
    )


def _who_counts(baseline: Baseline) -> str:
    everyone, attention = list(baseline.participants.defer("order")), baseline.attention()
    finished = [person for person in everyone if person.status == "finished"]
    paid = sum(person.admission_id is not None for person in finished)
    checked = [attention[person.pk] for person in finished if person.pk in attention]
    failed = sum(bool(one.failed) for one in checked)
    statuses = Counter(person.status for person in everyone)
    apart = [f"{statuses[one]:,} {one}" for one in ("unfinished", "excluded", "withdrawn") if statuses[one]]
    return (
        f" {paid:,} came from a paid platform." * bool(paid)
        + f" {len(checked):,} had attention items, and {failed:,} failed at least one." * bool(checked)
        + f" Not counted: {', '.join(apart)}." * bool(apart)
    )


_TRANSLATED = (
    " The prompt was model-translated into each question’s language, where CIVI has it, and otherwise English."
)


def _runs(runs: list[RunFacts]) -> str:
    run, models = runs[0].run, sorted({facts.run.model for facts in runs})
    if not run.settings:
        return f"Answers of {listed(models)} were imported, and the settings that made them are not known."
    if run.agent:
        dates = listed(sorted({facts.run.started_on for facts in runs}))
        return (
            f"In {counted(len(runs), 'run')} begun on {dates}, each question was put to {listed(models)}, a team’s own "
            f"system ({run.agent_kind}). What it retrieved, cited and cost is as it reported."
        )
    unused = unused_in(run.condition)
    settings = run_groups.described_settings(
        {name: value for name, value in run.settings.items() if name not in unused}
    )
    settings += [f"search back end {run.search}"] * bool(run.search) + [f"prompt version {run.prompt_version}"]
    subsets = sorted(
        {f"{own.name} ({counted(facts.run.size, 'question')})" for facts in runs if (own := facts.run.subset)}
    )
    repeats, started = max(facts.run.repeat for facts in runs), min(facts.run.created_at for facts in runs)
    began = "imported on" if run.imported else "first begun on"
    return (
        f"In {counted(len(runs), 'run')} of {listed(models)}, {began} {started:%Y-%m-%d}, {GIVEN[run.condition]}. "
        f"Settings: {', '.join(settings)}."
        + (f" Subsets used: {listed(subsets)}." if subsets else "")
        + _TRANSLATED * bool(run.settings.get("translate_prompt"))
        + f" Runs were made up to {repeats} times." * (repeats > 1)
        + " The builtin/ agents follow simple rules and are not language models." * any(map(BUILTIN_AGENTS.get, models))
    )


def _scoring(scope: Scope) -> str:
    readers = {_reader(facts.run) for facts in scope.runs}
    mains = Q(run__release=scope.release, run__parent=None, run__hidden=False)
    corrected = Answer.objects.filter(mains, corrected_letters__isnull=False).count()
    scored, unscored, empty, unread = (
        metrics.tally(scope.runs, scope.mask, mark) for mark in ("scored", "unscored", "no_selection", "unread")
    )
    return (
        f"An answer is right only if it selects exactly the gold options. "
        f"Selections were read {listed(sorted(readers))}"
        + (f"; a researcher set {corrected:,} of them." if corrected else ".")
        + f" Of {counted(scored, 'scored answer')}, {empty:,} selected nothing and {unread:,} could not be read; both "
        f"count as wrong. {counted(unscored, 'answer is', 'answers are')} unscored, and in no denominator."
    )


def _grading(scope: Scope) -> str:
    scored, unscored = (metrics.tally(scope.runs, scope.mask, mark) for mark in ("scored", "unscored"))
    return (
        "A judge model graded each reply against the reference answer and its quotes as right, incomplete, wrong or "
        "declined, and only a right one counts as correct. It was not told which system replied, and names of systems "
        "were taken out of the replies. People who audit it grade a random sample, blind to the system and to its "
        f"grade. {' '.join(f'{one}.' for one in scope.judges_of(scope.runs))} "
        f"{counted(scored, 'answer is', 'answers are')} scored; {unscored:,} unscored are in no denominator."
    )


def _reader(run: Run) -> str:
    if run.imported:
        return "from the imported files"
    return f"by the model {run.extractor}" if run.extractor else "by rules"


def _diagnosis(scope: Scope) -> str:
    runs = [facts for facts in scope.runs if facts.is_agentic]
    diagnosed, wrong = (metrics.tally(runs, scope.mask, mark) for mark in ("diagnosed", "wrong"))
    if not diagnosed:
        return ""
    return (
        f"Following ARISE, {diagnosed:,} of {counted(wrong, 'wrong agentic answer')} were put to the same model again "
        "with the whole source page and no search. One that stayed wrong is a comprehension failure. The others are "
        "search bypass if the model had not searched, retrieval failures if it had not retrieved the source page, and "
        "grounding failures if it had."
        + " They are unattributed where a system did not report enough of its searches to tell."
        * bool(metrics.tally(runs, scope.mask, Mode.UNATTRIBUTED))
    )
