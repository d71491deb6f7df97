"""A closer look at a baseline: person by person, question by question, and against the models."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from statistics import median
from typing import NamedTuple

from civi.languages import language_name, primary_language
from civi.models.participants import Attention
from civi.statistics.agreement import Coefficient, krippendorff_alpha
from civi.statistics.comparisons import HumanEstimate, human_mean
from civi.statistics.proportions import Rate, share
from civi.strata import DIVISIONS, Level
from curation.levels import shared_level_name
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.baseline.results import BaselineSummary, counted_responses
from evaluation.measures import metrics
from evaluation.measures.facts import questions_of, runs_of
from evaluation.models import Run
from evaluation.scoring import is_correct
from validation.models import Question

FAST_SECONDS = 10
"""Too short to read a question and eight options, let alone to search."""
FAST_SHARE = 0.25


@dataclass
class Tally:
    """Some answers: one person's, or everyone's to one question."""

    answered: int = 0
    right: int = 0
    seconds: list[float] = field(default_factory=list)

    def add(self, letters: str, gold: str, seconds: float | None) -> None:
        self.answered += 1
        self.right += is_correct(letters, gold)
        if seconds is not None:
            self.seconds.append(seconds)

    @property
    def accuracy(self) -> float | None:
        return share(self.right, self.answered)

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None


@dataclass(kw_only=True)
class PersonTally(Tally):
    participant: Participant
    last_active: datetime | None = None
    attention: Attention | None = None

    @cached_property
    def fast_answers(self) -> int:
        return sum(seconds < FAST_SECONDS for seconds in self.seconds)

    @property
    def is_very_fast(self) -> bool:
        return self.fast_answers >= max(2, FAST_SHARE * len(self.seconds))


@dataclass(kw_only=True)
class QuestionTally(Tally):
    question: Question
    picks: Counter[str] = field(default_factory=Counter)

    @property
    def commonest(self) -> tuple[str, int] | None:
        return max(sorted(self.picks.items()), key=lambda pick: pick[1], default=None)

    @property
    def is_disputed(self) -> bool:
        """More than half of the people, and at least two, gave one and the same answer, and it is not the gold one."""
        letters, people = self.commonest or ("", 0)
        return people > max(1, self.answered / 2) and not is_correct(letters, self.question.answer)


def tally_people(baseline: Baseline, **only: int) -> list[PersonTally]:
    attention = baseline.attention()
    people = {
        person.pk: PersonTally(participant=person, attention=attention.get(person.pk))
        for person in baseline.participants.filter(**only).defer("order").prefetch_related("briefing").order_by("pk")
    }
    responses = Response.objects.filter(participant__in=people).order_by("saved_at")
    for pk, letters, gold, seconds, saved_at in responses.values_list(
        "participant", "letters", "question__answer", "seconds", "saved_at"
    ):
        people[pk].last_active = saved_at
        if letters:
            people[pk].add(letters, gold, seconds)
    return list(people.values())


def tally_questions(baseline: Baseline) -> list[QuestionTally]:
    """Each question with the answers of the participants who count."""
    questions = baseline.subset.questions.select_related("cell__country").defer("options", "quotes")
    tallies = {question.pk: QuestionTally(question=question) for question in questions.order_by("code", "pk")}
    responses = counted_responses().filter(participant__baseline=baseline)
    for pk, letters, seconds in responses.values_list("question", "letters", "seconds"):
        tallies[pk].add(letters, tallies[pk].question.answer, seconds)
        tallies[pk].picks[letters] += 1
    return list(tallies.values())


def median_seconds(tallies: Iterable[Tally]) -> float | None:
    return Tally(seconds=[seconds for tally in tallies for seconds in tally.seconds]).median_seconds


class PeopleAgreement(NamedTuple):
    questions: int
    pairs_alike: float | None
    alpha: Coefficient


def agreement_between(tallies: Sequence[QuestionTally]) -> PeopleAgreement:
    """Two answers agree only if they tick exactly the same letters."""
    pairs = sum(tally.answered * (tally.answered - 1) for tally in tallies)
    alike = sum(people * (people - 1) for tally in tallies for people in tally.picks.values())
    alpha = krippendorff_alpha(tally.picks.elements() for tally in tallies)
    return PeopleAgreement(sum(tally.answered > 1 for tally in tallies), share(alike, pairs), alpha)


class Group(NamedTuple):
    """A level, country, function or language, which sorts as the grid does."""

    position: int
    value: str
    label: str


def groups_of(question: Question) -> dict[str, Group]:
    cell, language = question.cell, primary_language(question.language)
    return {
        "level": Group(Level.values.index(cell.level), cell.level, Level(cell.level).label),
        "country": Group(0, cell.country.name, cell.country.name),
        "language": Group(0, language or "und", language_name(language)),
        "function": Group(0, cell.division, DIVISIONS[cell.division]),
    }


def groups_of_each(questions: Collection[Question]) -> list[dict[str, Group]]:
    """Each question's groups, with levels named as these questions' countries name them."""
    names: dict[str, set[str]] = defaultdict(set)
    for question in questions:
        names[question.cell.level].add(question.cell.level_name)
    return [
        own | {"level": own["level"]._replace(label=shared_level_name(own["level"].value, names[own["level"].value]))}
        for own in map(groups_of, questions)
    ]


def is_offered(axis: str, groups: Collection[Group]) -> bool:
    return axis != "language" or len(groups) > 1


def breakdowns(
    summary: BaselineSummary, questions: Iterable[Question]
) -> dict[str, list[tuple[Group, HumanEstimate | None]]]:
    """The people's mean accuracy by level, country, function and, where there are several, language."""
    members: dict[str, dict[Group, list[int]]] = defaultdict(lambda: defaultdict(list))
    asked = list(questions)
    for question, own in zip(asked, groups_of_each(asked), strict=True):
        for axis, group in own.items():
            members[axis][group].append(question.pk)
    return {
        axis: [(group, _mean_on(summary, groups[group])) for group in sorted(groups)]
        for axis, groups in members.items()
        if is_offered(axis, groups)
    }


def _mean_on(summary: BaselineSummary, question_ids: Collection[int]) -> HumanEstimate | None:
    return human_mean(
        {name: {pk: own[pk] for pk in question_ids if pk in own} for name, own in summary.answers.items()}
    )


class ModelRow(NamedTuple):
    run: Run
    unscored: int
    matched: Rate
    """On the baseline's questions."""
    whole: Rate
    gap: HumanEstimate | None
    many_unread: bool = False


def compare_models(summary: BaselineSummary) -> list[ModelRow]:
    """The paper's Table 5: every run that answered any of the questions, best first within each condition."""
    release = summary.baseline.release
    questions = questions_of(release)
    within = questions.among(summary.question_ids)
    rows = [
        ModelRow(
            run.run,
            run.unscored,
            matched,
            metrics.accuracy(run, run["asked"]),
            metrics.behind_people(run, summary.answers, within),
            metrics.too_many_unread(metrics.tally([run], within, "unread"), matched.n),
        )
        for run in runs_of(release, questions)
        if (matched := metrics.accuracy(run, within)).n
    ]
    conditions = Run.Condition.values
    return sorted(rows, key=lambda row: (conditions.index(row.run.condition), -(row.matched.value or 0), row.run.pk))
