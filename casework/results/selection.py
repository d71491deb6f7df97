"""A release's results, loaded in a fixed number of queries, and the part of them that a page or report shows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlencode

from casework.grading.grades import latest_grades
from casework.models import Case, CaseAttempt, CaseRelease, CaseRun, Scope, Submission
from casework.receipts import digest_of
from casework.results.figures import Outcome, decided, pass_rate, total_tokens
from casework.results.people import People, people_of
from casework.running.episode import HARNESS_VERSION
from casework.running.settings import RunSettings
from civi.grouping import grouped
from civi.text import counted

_Loaded = TypeVar("_Loaded")


@dataclass(frozen=True, eq=False)
class Setup:
    """A model with one choice of settings: its runs, which are repeats of each other, and their outcomes."""

    name: str
    runs: list[CaseRun]
    outcomes: list[Outcome]

    @property
    def built_in(self) -> bool:
        return any(run.model.startswith("builtin/") for run in self.runs)

    @property
    def ids(self) -> list[int]:
        return [run.pk for run in self.runs]

    @cached_property
    def decided_cases(self) -> set[str]:
        return {outcome.code for outcome in decided(self.outcomes)}

    def on(self, codes: Collection[str]) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.code in codes]


def setup_name(run: CaseRun) -> str:
    """Its model, with whatever sets it apart from a run with the default settings."""
    notes = ["imported"] if run.imported else RunSettings(**run.settings).notes
    notes += [f"memory {run.memory}"] * (run.memory != "none")
    fields = {name: getattr(run, name) for name in ("model", "kind", "repeat", "memory", "settings")}
    notes += [f"harness {at}" for at in range(1, HARNESS_VERSION) if digest_of([at, fields]) == run.fingerprint]
    return f"{run.model} ({', '.join(notes)})" if notes else run.model


def run_name(run: CaseRun) -> str:
    return setup_name(run) + f", repeat {run.repeat}" * (run.repeat > 1)


@dataclass(frozen=True)
class Selection:
    """The results on one kind of case, within a scope."""

    release: CaseRelease
    all_cases: list[Case]
    all_runs: list[CaseRun]
    """Of every kind, with the hidden ones."""
    scopes: list[Scope]
    attempted: dict[tuple[int, str], Outcome] = field(repr=False)
    kind: str = ""
    scope: Scope | None = None
    in_full: bool = False
    """Whether long tables keep all their rows."""

    @property
    def kinds(self) -> list[str]:
        present = {case.kind for case in self.all_cases}
        return [kind for kind in Case.Kind.values if kind in present]

    def of_kind(self, kind: str) -> "Selection":
        return replace(self, kind=kind)

    @cached_property
    def cases(self) -> dict[str, Case]:
        own = (case for case in self.all_cases if case.kind == self.kind)
        return {case.code: case for case in own if in_scope(case, self.scope)}

    @cached_property
    def runs(self) -> list[CaseRun]:
        return [run for run in self.all_runs if run.kind == self.kind and not run.hidden]

    @property
    def hidden_runs(self) -> list[CaseRun]:
        return [run for run in self.all_runs if run.kind == self.kind and run.hidden]

    def outcomes(self, run: CaseRun) -> list[Outcome]:
        """One for each case."""
        return [self.attempted.get((run.pk, code)) or Outcome(code, case.family) for code, case in self.cases.items()]

    @cached_property
    def setups(self) -> list[Setup]:
        """The ranked models from the best down, then those that have barely started, then the built-in agents."""
        groups = grouped(self.runs, lambda run: (setup_name(run), run.imported, digest_of(run.settings)))
        setups = [
            Setup(name, runs, [outcome for run in runs for outcome in self.outcomes(run)])
            for (name, *_), runs in groups.items()
        ]
        ranked = _rankable(setups)
        return sorted(
            setups, key=lambda one: (one.built_in, one not in ranked, -(pass_rate(one.outcomes).value or 0), one.name)
        )

    @cached_property
    def ranked(self) -> list[Setup]:
        """The only ones that are in findings and means."""
        return _rankable(self.setups)

    @cached_property
    def people(self) -> list[People]:
        return people_of(self.release, self.cases.values())

    @property
    def cluster(self) -> tuple[str, str]:
        """What its kind calls a family of cases, and several."""
        return ("contract", "contracts") if self.kind == Case.Kind.ANALYSIS else ("family", "families")

    def loaded(self, load: "Callable[[Selection], _Loaded]") -> _Loaded:
        """What `load` makes of it, made once for all the exhibits that ask."""
        if load not in self._loaded:
            self._loaded[load] = load(self)
        return self._loaded[load]

    @cached_property
    def _loaded(self) -> dict[object, Any]:
        return {}

    @property
    def query(self) -> dict[str, str]:
        return {"release": self.release.name, "kind": self.kind} | ({"scope": self.scope.name} if self.scope else {})

    @cached_property
    def _attempts_url(self) -> str:
        return f"{self._attempts_path}?{urlencode(self.query)}"

    @cached_property
    def _attempts_path(self) -> str:
        return self.release.study.url("case-results:attempts")

    def attempt_url(self, outcome: Outcome) -> str:
        """Its replay, or "" if it has no attempt."""
        return f"{self._attempts_path}{outcome.attempt}/" if outcome.attempt else ""

    def attempts_url(self, *setups: Setup, **filters: Any) -> str:
        """The list of attempts behind a number. `attempts.py` has the filters."""
        query = urlencode({"run": [pk for setup in setups for pk in setup.ids]} | filters, doseq=True)
        return f"{self._attempts_url}&{query}" if query else self._attempts_url

    @cached_property
    def basis(self) -> str:
        study, families = self.release.study, len({case.family for case in self.cases.values()})
        parts = [
            f"{'Demo study with made-up cases' if study.is_demo else study.name}, release {self.release.name}: "
            f"{counted(len(self.cases), f'{self.kind} case')} in {counted(families, *self.cluster)}"
            f"{f', in the scope “{self.scope.name}”' if self.scope else ''}."
        ]
        if hidden := len(self.hidden_runs):
            parts.append(f"{counted(hidden, 'run is', 'runs are')} hidden.")
        return " ".join(parts)


def in_scope(case: Case, scope: Scope | None) -> bool:
    return not scope or case.function in scope.functions or not set(case.tags).isdisjoint(scope.tags)


def _rankable(setups: list[Setup]) -> list[Setup]:
    """Models with at least half as many decided cases as the fullest."""
    models = [setup for setup in setups if not setup.built_in and setup.decided_cases]
    most = max((len(setup.decided_cases) for setup in models), default=0)
    return [setup for setup in models if 2 * len(setup.decided_cases) >= most]


def select(release: CaseRelease, *, kind: str = "", scope: Scope | None = None, in_full: bool = False) -> Selection:
    """The runs and cases of one kind to show. Without a kind that the release has, it is the first that has a run."""
    cases = {case.pk: case for case in release.cases.defer("details", "schema_json")}
    runs = list(release.runs.order_by("model", "repeat", "pk"))
    grades = latest_grades(Submission.objects.filter(attempt__run__release=release))
    graded = {
        attempt: {"status": status, "score": score, "checks": checks, "checks_hash": checks_hash}
        for attempt, status, score, checks, checks_hash in grades.values_list(
            "submission__attempt", "status", "score", "outcomes", "checks_hash"
        )
    }
    attempted = {}
    fields = ("pk", "run", "case", "finished_at", "cost", "seconds", "tool_calls", "prompt_tokens", "completion_tokens")
    for row in CaseAttempt.objects.filter(run__release=release).values(*fields):
        pk, run, case, finished_at = row.pop("pk"), row.pop("run"), cases[row.pop("case")], row.pop("finished_at")
        row["tokens"] = total_tokens(row.pop("prompt_tokens"), row.pop("completion_tokens"))
        attempted[run, case.code] = Outcome(
            case.code, case.family, kind=case.kind, attempt=pk, finished=bool(finished_at), **row, **graded.get(pk, {})
        )
    scopes = list(release.study.case_scopes.order_by("name"))
    in_order = sorted(cases.values(), key=lambda case: case.code)
    selection = Selection(release, in_order, runs, scopes, attempted, scope=scope, in_full=in_full)
    with_runs = [one for one in selection.kinds if any(run.kind == one for run in runs)]
    return selection.of_kind(kind if kind in selection.kinds else [*with_runs, *selection.kinds][0])
