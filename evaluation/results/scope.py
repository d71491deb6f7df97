"""The runs and questions that a page, download or report is about."""

from collections.abc import Iterable, Mapping
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

from civi.languages import language_name
from civi.strata import DIVISIONS, Level
from civi.text import counted
from curation.levels import shared_level_name
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.arise import Mode
from evaluation.baseline.results import BaselineSummary, reported_baseline
from evaluation.judging.agreement import JudgeAgreement, agreements_of
from evaluation.measures.facts import Array, RunFacts, languages_of, questions_of, runs_of
from evaluation.measures.metrics import accuracy, count, pages_in, tally
from evaluation.measures.staleness import stale_warning
from evaluation.models import Run
from evaluation.models.runs import SEARCHING
from evaluation.results import run_groups
from evaluation.results._cells import released_cells
from evaluation.results.authority import Authority
from evaluation.results.retrieval import GoldPages, gold_pages
from validation.models import Form, Release

Item = TypeVar("Item")

AXES = ("country", "level", "function")
NEARLY_COMPLETE = 0.9
_NO_LANGUAGE = "und"  # BCP 47 for "undetermined". An empty filter would mean all.


class Part(NamedTuple):
    """Some of the questions, and the explorer's filters that find them."""

    label: str
    mask: Array
    filters: dict[str, str]

    def __and__(self, other: "Part") -> "Part":
        return Part(f"{self.label} · {other.label}", self.mask & other.mask, self.filters | other.filters)


def _form_in_view(release: Release, query: Mapping[str, str]) -> str:
    """The one asked for, or else that of a run that is named, or else the first that has a run."""
    if query.get("form") in release.forms:
        return query["form"]
    if len(release.forms) == 1:
        return release.forms[0]
    runs = release.runs.filter(parent=None).values_list("pk", "form", "hidden")
    named = str(query.get("run") or query.get("first") or "").split("-")
    wanted = {form for pk, form, _ in runs if str(pk) in named} or {form for _, form, hidden in runs if not hidden}
    return min(release.forms, key=lambda form: form not in wanted)


class Scope:
    """The questions and runs that a results page is about.

    `query` holds the filters and any exhibit's own choices. A filter that names nothing here is left off.

    A scope holds the questions and runs of one form, so nothing made from it can pool the two: see `scopes_of`.
    Long lists show only their start, unless they are wanted `in_full`.
    """

    def __init__(self, release: Release, query: Mapping[str, str] | None = None, *, in_full: bool = False) -> None:
        self.release, self.study, self.query, self.in_full = release, release.study, query or {}, in_full
        self.form = _form_in_view(release, self.query)
        self.questions = questions_of(release, self.form)
        every = runs_of(release, self.questions, with_hidden=True)
        self.all_runs = [facts for facts in every if not facts.run.hidden]
        self.hidden_runs = [facts for facts in every if facts.run.hidden]
        # A hidden run does not lengthen the others' names.
        names = run_groups.names_of([facts.run for facts in every])
        names |= run_groups.names_of([facts.run for facts in self.all_runs])
        for facts in every:
            facts.name = names[facts.run.pk]
        self._counted: dict[str, list[RunFacts]] = {}
        self._cell_of, self._cells = released_cells(release, self.questions)
        cells = self._cells.values()
        conditions = {facts.run.condition for facts in self.all_runs}
        self.choices: dict[str, dict[str, str]] = {
            "model": {model: model for model in sorted({facts.run.model for facts in self.all_runs})},
            "condition": {value: str(label) for value, label in Run.Condition.choices if value in conditions},
            "country": {name: name for name in sorted({cell.country for cell in cells})},
            "level": self.level_names(self.query.get("country")),
            "function": {code: DIVISIONS[code] for code in sorted({cell.function for cell in cells})},
        }
        languages = languages_of(release, self.questions)
        self._languages = {tag or _NO_LANGUAGE: mask for tag, mask in languages.items()}
        self.axes = (*AXES, "language") if languages else AXES
        if languages:
            by_name = sorted(languages, key=lambda tag: (not tag, language_name(tag)))
            self.choices["language"] = {tag or _NO_LANGUAGE: language_name(tag) for tag in by_name}
        self.filters = {name: self.query[name] for name, known in self.choices.items() if self.query.get(name) in known}
        if len(release.forms) > 1:
            self.choices = {"form": {form: Form(form).label for form in release.forms}} | self.choices
            self.filters["form"] = self.form
        self.mask = self._matching(self.filters)
        self.whole = Part("", self.mask, {})
        self.runs = [facts for facts in self.all_runs if self.filters.get("model") in (None, facts.run.model)]
        self._explorer = self.study.url("dashboards:explorer")

    def _matching(self, filters: Mapping[str, str]) -> Array:
        import numpy as np

        wanted = {axis: filters[axis] for axis in AXES if axis in filters}.items()
        mask = np.isin(self._cell_of, [pk for pk, cell in self._cells.items() if wanted <= cell._asdict().items()])
        return mask & self._languages[filters["language"]] if "language" in filters else mask

    def level_names(self, country: str | None = None) -> dict[str, str]:
        """The levels that have questions, as the country calls them, or else as all the countries do."""
        cells = self._cells.values()
        own = {cell.level: cell.level_name for cell in cells if cell.country == country}
        return {
            level: own.get(level) or shared_level_name(level, names)
            for level in Level.values
            if (names := [cell.level_name for cell in cells if cell.level == level])
        }

    def parts(self, axis: str) -> list[Part]:
        """One for each country, level, function or language that has questions here."""
        parts = [
            Part(label, self.mask & self._matching({axis: value}), {axis: value})
            for value, label in self.choices.get(axis, {}).items()
        ]
        return [part for part in parts if part.mask.any()]

    @cached_property
    def condition(self) -> str:
        """The one chosen, or else the first that has answers."""
        answered = (name for name in self.choices["condition"] if any(facts.scored for facts in self.runs_in(name)))
        return self.filters.get("condition") or next(answered, Run.Condition.AGENTIC)

    def runs_in(self, condition: str) -> list[RunFacts]:
        return [facts for facts in self.runs if facts.run.condition == condition]

    @cached_property
    def headline(self) -> list[RunFacts]:
        """One run for each set-up in the condition."""
        return self._best_first(self.condition)

    @cached_property
    def agentic(self) -> list[RunFacts]:
        """The runs that were free to search: with our tool, and then with their provider's."""
        return [facts for condition in SEARCHING for facts in self._best_first(condition)]

    def counts(self, facts: RunFacts) -> bool:
        """Whether means, ranks and findings may use the run. Built-in agents and barely started runs stand aside."""
        if (condition := facts.run.condition) not in self._counted:
            self._counted[condition] = run_groups.counted(self.runs_in(condition), self.mask)
        return facts in self._counted[condition]

    def models(self, runs: Iterable[RunFacts]) -> list[RunFacts]:
        """For means and pooled counts: of the runs that count, one for each model."""
        return run_groups.one_per_model(self._counting(runs))

    @cached_property
    def diagnosed_models(self) -> list[RunFacts]:
        """As `models`, for ARISE. Runs with unattributed failures are left out, unless there are no others."""
        models = run_groups.one_diagnosed_per_model(self._counting(self.agentic))
        attributed = [facts for facts in models if not tally([facts], self.mask, Mode.UNATTRIBUTED)]
        return attributed if tally(attributed, self.mask, "diagnosed") else models

    def _counting(self, runs: Iterable[RunFacts]) -> list[RunFacts]:
        """Over several conditions, one condition's built-in agents must not join another's models."""
        return run_groups.counted(filter(self.counts, runs), self.mask)

    @cached_property
    def stale_warning(self) -> str:
        return stale_warning(self.release)

    def _best_first(self, condition: str) -> list[RunFacts]:
        """A run that does not count, or is far from complete, comes after the rest, however well it has begun."""
        rates = {facts: accuracy(facts, self.mask) for facts in run_groups.fullest(self.runs_in(condition))}
        enough = NEARLY_COMPLETE * max((rate.n for facts, rate in rates.items() if self.counts(facts)), default=0)
        return sorted(
            rates,
            key=lambda facts: (not self.counts(facts), rates[facts].n < enough, -(rates[facts].value or 0), facts.name),
        )

    @cached_property
    def pages(self) -> int:
        """How many source pages the questions in view come from."""
        return pages_in(self.questions, self.mask)

    @cached_property
    def authority(self) -> Authority:
        return Authority(self.study)

    @cached_property
    def gold_pages(self) -> GoldPages:
        return gold_pages(self.release, self.form)

    @cached_property
    def baseline(self) -> BaselineSummary | None:
        return reported_baseline(self.release) if self.form == Form.CHOICE else None

    @cached_property
    def judges(self) -> dict[str, JudgeAgreement]:
        return {one.judge: one for one in agreements_of(facts.run for facts in self.all_runs + self.hidden_runs)}

    def judges_of(self, runs: Iterable[RunFacts]) -> list[JudgeAgreement]:
        return [self.judges[judge] for judge in dict.fromkeys(facts.run.judge for facts in runs) if judge]

    @cached_property
    def put_to_people(self) -> Array:
        return self.mask & self.questions.among(self.baseline.question_ids if self.baseline else ())

    @cached_property
    def human_answers(self) -> dict[str, dict[int, bool]]:
        wanted = set(self.questions.ids[self.put_to_people].tolist())
        return {
            person: {question: right for question, right in own.items() if question in wanted}
            for person, own in (self.baseline.answers if self.baseline else {}).items()
            if not wanted.isdisjoint(own)
        }

    def start_of(self, items: list[Item], shown: int) -> list[Item]:
        return items if self.in_full else items[:shown]

    def url(self, route: str, *args: int, **query: object) -> str:
        return self._with_filters(self.study.url(route, *args), query)

    def answers(self, runs: Iterable[RunFacts], **filters: object) -> str:
        """Where the explorer lists the answers behind a number."""
        narrowed = {"run": "-".join([str(facts.run.pk) for facts in runs]), "model": (), "condition": ()}
        return self._with_filters(self._explorer, narrowed | filters)

    def _with_filters(self, path: str, query: Mapping[str, object]) -> str:
        return f"{path}?{urlencode({'release': self.release.name, **self.filters, **query}, doseq=True)}"

    def basis(self, runs: list[RunFacts]) -> str:
        """What a table or figure rests on. It goes wherever they go."""
        conditions = dict.fromkeys(facts.run.get_condition_display() for facts in runs)
        narrowed = [self.choices[axis][self.filters[axis]] for axis in self.axes if axis in self.filters]
        asked = reduce(or_, (facts["asked"] & self.mask for facts in runs)) if runs else self.mask
        facts = [f"Release {self.release.name}", *conditions, *narrowed, counted(count(asked), "question")]
        if self.release.open_size:
            facts[-1] += f" ({Form(self.form).label.lower()})"
        if runs:
            facts.append(f"{counted(tally(runs, self.mask, 'unscored'), 'answer')} unscored")
        facts += map(str, self.judges_of(runs))
        if self.hidden_runs:
            facts.append(f"{counted(len(self.hidden_runs), 'run')} hidden")
        if self.study.is_demo:
            facts.append("Demo data: made-up places and questions")
        if any(facts.run.model in BUILTIN_AGENTS for facts in runs):
            facts.append("builtin/ agents follow simple rules and are not language models")
        return " · ".join(facts)


def scopes_of(release: Release, query: Mapping[str, str] | None = None, *, in_full: bool = False) -> list[Scope]:
    """One for each form that the release holds, for whatever must cover all of its runs."""
    return [Scope(release, dict((query or {}).items()) | {"form": form}, in_full=in_full) for form in release.forms]
