"""From a researcher's choices to runs, and to the job that answers them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Unpack

from django.db import transaction

from civi.clients.configured import at_openrouter
from civi.clients.systems import Spec, why_no_source
from civi.errors import Refused
from civi.jobs.control import Limits, resume
from civi.models import Job, Member
from civi.text import counted
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.agent.settings import Settings, check_settings
from evaluation.models import Run, Subset
from evaluation.models.runs import SEARCHING
from evaluation.running.agents import check_agent, check_extractor, check_judge
from evaluation.running.identity import checked_label, find_or_create_run, run_fields
from evaluation.running.judges import choose_judge, ungraded_replies
from evaluation.running.languages import check_translation
from evaluation.running.queueing import (
    count_earlier_spending,
    open_job,
    queue_unanswered,
    queue_ungraded,
    queue_unread,
    runs_of,
)
from evaluation.running.rescoring import choose_reader, unread_replies
from evaluation.running.searching import check_search, freeze_corpus
from evaluation.running.systems import check_not_a_system, check_system, named_system
from evaluation.subsets import draw_subset
from validation.models import Form, Release

RULES = "rules"
"""In place of an extractor's name: let the rules read, whatever read the run before."""
MAX_RUNS = 500
MAX_NAME = 200
CONDITIONS = [Run.Condition.AGENTIC, Run.Condition.CLOSED_BOOK, Run.Condition.RAG]


@dataclass(frozen=True)
class Plan:
    release: Release
    models: list[str]
    conditions: list[str]
    search: str = Run.Search.EXA
    subset: Subset | None = None
    """One that is only planned is drawn when the plan starts."""
    repeats: int = 1
    settings: Settings = field(default_factory=Settings)
    extractor: str = ""
    """Left empty, a run keeps the reader that it has."""
    diagnose: bool = False
    retry_control: bool = False
    label: str = ""
    """Another label is another run, so every question is asked again."""
    agent: Spec | None = None
    """How to call its one model, which is then a team's own system. Those named in the settings need only a name."""
    judge: str = ""
    """Grades the replies to open questions. Another judge grades a run's stored replies again."""
    form: str = ""
    """Left empty, each form of the release or subset has its own runs."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "models", list(dict.fromkeys(filter(None, map(str.strip, self.models)))))
        object.__setattr__(self, "conditions", list(dict.fromkeys(self.conditions)))
        object.__setattr__(self, "label", checked_label(self.label))

    @property
    def searches(self) -> bool:
        """Whether a run of it uses our search back end."""
        return bool(self.provider_models) and not {Run.Condition.AGENTIC, Run.Condition.RAG}.isdisjoint(self.conditions)

    @cached_property
    def systems(self) -> dict[str, Spec]:
        """Those of its models that are a team's own systems."""
        return {model: spec for model in self.models if (spec := self.agent or named_system(model))}

    @property
    def provider_models(self) -> list[str]:
        return [model for model in self.models if model not in self.systems]

    def _conditions_of(self, model: str) -> list[str]:
        """A team's own system searches as it likes, so it has one run."""
        if model not in self.systems:
            return self.conditions
        return [condition for condition in SEARCHING if condition in self.conditions][:1]

    @property
    def extractor_model(self) -> str:
        return "" if self.extractor == RULES else self.extractor

    @property
    def forms(self) -> list[str]:
        return [form for form in (self.subset or self.release).forms if self.form in ("", form)]

    @property
    def judge_model(self) -> str:
        return self.judge.strip() if Form.OPEN in self.forms else ""

    def run_choices(self) -> list[dict[str, Any]]:
        """The arguments of `run_fields` for each of its runs."""
        return [
            {
                "model": model,
                "condition": condition,
                "settings": self.settings_for(model),
                "search": self.search,
                "subset": self.subset,
                "repeat": repeat,
                "label": self.label,
                "agent": self.systems.get(model),
                "form": form,
            }
            for repeat, model, condition in product(range(1, self.repeats + 1), self.models, self.conditions)
            if condition in self._conditions_of(model)
            for form in self.forms
        ]

    def begun_runs(self) -> list[Run]:
        """Those of its runs that exist already. A subset that has yet to be drawn has none."""
        if self.subset and not self.subset.pk:
            return []
        fingerprints = [run_fields(**choices)["fingerprint"] for choices in self.run_choices()]
        return list(self.release.runs.filter(fingerprint__in=fingerprints).select_related("release", "subset"))

    def settings_for(self, model: str) -> Settings:
        """The settings for one model. Only OpenRouter takes a pin, and a run must not record one that was not sent."""
        return self.settings if self.settings.pin and _can_pin(model) else replace(self.settings, pin="")

    def check_choices(self) -> None:
        if not self.models or not self.conditions:
            raise Refused("Choose at least one model and one condition.")
        if not 1 <= len(self.models) * len(self.conditions) * self.repeats <= MAX_RUNS:
            raise Refused(f"One job can hold from 1 to {MAX_RUNS} runs: models × conditions × repeats.")
        _check_names([*self.models, self.extractor, self.judge])
        self._check_forms()
        if (self.diagnose or self.retry_control) and set(SEARCHING).isdisjoint(self.conditions):
            raise Refused(
                "ARISE diagnoses the failures of agentic runs. Add that condition, or leave the diagnosis out."
            )
        check_settings(self.settings)
        if self.settings.translate_prompt:
            check_translation(self.release, self.subset, self.forms)
        self._check_systems()

    def _check_forms(self) -> None:
        where = "The subset" if self.subset else f"Release {self.release.name}"
        if not self.forms:
            raise Refused(f"{where} has no {'open' if self.form == Form.OPEN else 'multiple-choice'} questions.")
        if Form.OPEN in self.forms and not self.judge_model:
            leave_out = ", or put only its multiple-choice questions (--form choice)" * (len(self.forms) > 1)
            raise Refused(f"{where} has open questions. Name a model to grade them (--judge MODEL){leave_out}.")

    def _check_systems(self) -> None:
        if self.agent and len(self.models) > 1:
            raise Refused("--agent is one system, so give it one name with --model.")
        for name, spec in self.systems.items():
            if not self._conditions_of(name):
                raise Refused(f"{name} decides for itself whether to search. Run it in the agentic condition.")
            if name.startswith("builtin/"):
                raise Refused("Names that start with builtin/ are for the built-in agents. Choose another.")
            if (self.diagnose or self.retry_control) and (why := why_no_source(spec)):
                raise Refused(f"{name} cannot be diagnosed: {why}.")
        if not self.provider_models and (self.settings.prompt or self.settings.fetch):
            raise Refused("A prompt and tools are for CIVI’s own loop around a model. A team’s system has its own.")
        if self.settings.fetch and Run.Condition.AGENTIC not in self.conditions:
            raise Refused("Only the agentic condition has tools. Add it, or leave the fetch tool out.")
        if Run.Condition.NATIVE in self.conditions and not BUILTIN_AGENTS.keys().isdisjoint(self.models):
            raise Refused("A built-in agent has no search of its own, so it cannot run in the native condition.")

    def check(self) -> None:
        """Refuse what could not run, a missing key included, without calling anything."""
        self.check_choices()
        for name, spec in self.systems.items():
            check_system(name, spec)
        for model in self.provider_models:
            check_not_a_system(model)
            check_agent(model, native=self.conditions == [Run.Condition.NATIVE])
        if self.extractor_model:
            check_extractor(self.extractor_model)
        if self.judge_model:
            check_judge(self.judge_model)
        if self.settings.pin and not any(map(_can_pin, self.provider_models)):
            raise Refused("Only a model at OpenRouter can be pinned to a provider.")
        if self.searches:
            check_search(self.search, self.release)


def _check_names(models: list[str]) -> None:
    if any(len(name) > MAX_NAME or not name.isprintable() for name in models):
        raise Refused(f"A model’s name is one line of at most {MAX_NAME} characters.")


def _can_pin(model: str) -> bool:
    return model not in BUILTIN_AGENTS and at_openrouter(model)


def start_evaluation(*, plan: Plan, by: Member | None, **limits: Unpack[Limits]) -> tuple[Job, list[Run]]:
    """Finished answers are never asked for again, so the same plan resumes."""
    plan.check()
    # The check can take seconds to load the SDKs, so the database is locked only after it.
    with transaction.atomic():
        if plan.subset and not plan.subset.pk:
            plan = replace(plan, subset=draw_subset(release=plan.release, size=plan.subset.size, by=by))
        if plan.searches and plan.search == Run.Search.LOCAL:
            freeze_corpus(plan.release)
        runs = [find_or_create_run(release=plan.release, by=by, **choices) for choices in plan.run_choices()]
        for run in runs:
            if plan.extractor:
                choose_reader(run, plan.extractor_model, by)
            if run.is_open:
                choose_judge(run, plan.judge_model, by)
        models = plan.models[0] if len(plan.models) == 1 else counted(len(plan.models), "model")
        job = open_job(
            runs,
            "answer",
            f"Evaluate {models} on {plan.release.name}" + (f", label “{plan.label}”" if plan.label else ""),
            by,
            limits,
            diagnose=plan.diagnose or plan.retry_control,
            retry_control=plan.retry_control,
            judge=plan.judge_model,
        )
        if not limits.get("cap_from_now"):
            count_earlier_spending(job, runs)
        queue_unread(job, runs)
        queue_ungraded(job, runs)
        queue_unanswered(job, runs)
    return job, runs


@transaction.atomic
def start_reading(*, runs: Sequence[Run], extractor: str, by: Member | None, **limits: Unpack[Limits]) -> Job | None:
    """Have the stored replies read by another extractor, or by `RULES`. There is a job only if calls are needed."""
    extractor = "" if extractor == RULES else extractor
    for run in runs:
        if run.imported:
            raise Refused(f"{run} was imported, and keeps the letters that came with it.")
        choose_reader(run, extractor, by)
    if not any(unread_replies(run).exists() for run in runs):
        return None
    check_extractor(extractor)
    job = open_job(
        runs,
        "extract",
        f"Read the replies of {runs[0] if len(runs) == 1 else counted(len(runs), 'run')} with {extractor}",
        by,
        limits,
    )
    queue_unread(job, runs)
    return job


def start_grading(*, runs: Sequence[Run], judge: str, by: Member | None, **limits: Unpack[Limits]) -> Job | None:
    """Have the stored replies graded by a first or another judge. There is a job only if calls are needed."""
    if not (runs := [run for run in runs if run.is_open]):
        raise Refused("Only runs of open questions have a judge, and there is none here.")
    _check_new_judge(judge)
    with transaction.atomic():
        for run in runs:
            choose_judge(run, judge, by)
        if not any(ungraded_replies(run).exists() or run.ungraded.exists() for run in runs):
            return None
        label = f"Grade the replies of {runs[0] if len(runs) == 1 else counted(len(runs), 'run')} with {judge}"
        job = open_job(runs, "judge", label, by, limits, judge=judge)
        queue_ungraded(job, runs)
    return job


def replace_judge(*, job: Job, judge: str, by: Member | None) -> Job:
    """Go on with a job that its judge stopped, as a new job under what is left of its cap."""
    _check_new_judge(judge)
    with transaction.atomic():
        job = Job.objects.select_for_update().get(pk=job.pk)
        runs = runs_of(job)
        if not (stopped := [run for run in runs if job.subject and (run.next_judge or run.judge) == job.subject]):
            raise Refused("This job is not waiting for another judge.")
        for run in stopped:
            choose_judge(run, judge, by)
        left = None if job.max_cost is None else max(job.max_cost - job.spent - job.spent_before, 0)
        limits = Limits(concurrency=job.concurrency, max_cost=left, cap_from_now=True)
        steps = {name: value for name, value in job.options.items() if name != "runs"} | {"judge": judge}
        following = open_job(runs, job.kind, job.label, by, limits, **steps)
        queue_ungraded(following, runs)
        if job.kind == "answer":
            queue_unanswered(following, runs)
    return following


def _check_new_judge(judge: str) -> None:
    if not judge:
        raise Refused("Name the model that is to grade the replies.")
    _check_names([judge])
    check_judge(judge)


def replace_extractor(*, job: Job, extractor: str, by: Member | None) -> None:
    """Resume a job that its extractor stopped, with another or, given "" or `RULES`, with the rules."""
    if extractor := "" if extractor == RULES else extractor:
        _check_names([extractor])
        check_extractor(extractor)
    with transaction.atomic():
        job = Job.objects.select_for_update().get(pk=job.pk)
        if not (runs := [run for run in runs_of(job) if job.subject and run.wanted_extractor == job.subject]):
            raise Refused("This job is not waiting for another extractor.")
        for run in runs:
            choose_reader(run, extractor, by)
        resume(job=job, by=by, max_cost=job.max_cost)
