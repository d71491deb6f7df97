"""From a researcher's choices to runs, and to the job that answers them."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import product

from django.db import transaction

from civi.clients.configured import exa_search
from civi.errors import Refused
from civi.jobs.control import start_job
from civi.models import Job, Member
from civi.text import counted
from evaluation.agent.prompts import PROMPT_VERSION
from evaluation.agent.settings import Settings
from evaluation.models import Run, Subset
from evaluation.running.agents import agent_for
from evaluation.running.searching import freeze_corpus
from validation.models import Release

CONDITIONS = [Run.Condition.AGENTIC, Run.Condition.CLOSED_BOOK, Run.Condition.RAG]
PAPER_EXTRACTOR = "google/gemini-2.5-flash"
PAPER_MODELS = [
    "openai/gpt-5.4",
    "openai/gpt-5.4-mini",
    "openai/gpt-5.2-chat",
    "anthropic/claude-sonnet-4.6",
    "anthropic/claude-haiku-4.5",
    "google/gemini-3.1-pro-preview",
    "google/gemini-3-flash-preview",
    "deepseek/deepseek-v3.2:exacto",
    "mistralai/mistral-large-2512",
    "qwen/qwen3.6-plus",
]


@dataclass(frozen=True)
class Plan:
    release: Release
    models: list[str]
    conditions: list[str]
    search: str = Run.Search.EXA
    subset: Subset | None = None
    repeats: int = 1
    settings: Settings = field(default_factory=Settings)
    extractor: str = ""

    @property
    def searches(self) -> bool:
        return any(condition != Run.Condition.CLOSED_BOOK for condition in self.conditions)


def find_or_create_run(
    *,
    release: Release,
    model: str,
    condition: str,
    settings: Settings,
    search: str = "",
    subset: Subset | None = None,
    repeat: int = 1,
    parent: Run | None = None,
    by: Member | None = None,
) -> Run:
    fixed = {
        "subset_id": subset.pk if subset else None,
        "parent_id": parent.pk if parent else None,
        "model": model,
        "condition": condition,
        "search": search if condition in (Run.Condition.AGENTIC, Run.Condition.RAG) else "",
        "repeat": repeat,
        "settings": asdict(settings),
        "prompt_version": PROMPT_VERSION,
    }
    # Read back with every number as a float, so that a temperature of 0 and one of 0.0 are one run.
    canonical = json.dumps(json.loads(json.dumps(fixed), parse_int=float), sort_keys=True)
    fingerprint = hashlib.sha256(canonical.encode()).hexdigest()
    return Run.objects.get_or_create(release=release, fingerprint=fingerprint, defaults=fixed | {"created_by": by})[0]


@transaction.atomic
def start_evaluation(
    *, plan: Plan, by: Member | None, concurrency: int = 16, max_cost: float | None = None, foreground: bool = False
) -> tuple[Job, list[Run]]:
    """Finished answers are never asked for again, so the same plan resumes."""
    models, conditions = list(dict.fromkeys(plan.models)), list(dict.fromkeys(plan.conditions))
    if not models or not conditions:
        raise Refused("Choose at least one model and one condition.")
    for model in filter(None, [*models, plan.extractor]):
        agent_for(model)  # Refuses now if it is unknown or its provider has no key.
    if plan.searches and plan.search == Run.Search.LOCAL:
        freeze_corpus(plan.release)
    elif plan.searches:
        exa_search().close()
    runs = [
        find_or_create_run(
            release=plan.release,
            model=model,
            condition=condition,
            settings=plan.settings,
            search=plan.search,
            subset=plan.subset,
            repeat=repeat,
            by=by,
        )
        for repeat, model, condition in product(range(1, plan.repeats + 1), models, conditions)
    ]
    for run in runs:
        if plan.extractor and not run.extractor:
            run.extractor = plan.extractor
            run.save(update_fields=["extractor"])
    job = start_job(
        study=plan.release.study,
        kind="answer",
        label=f"Evaluate {models[0] if len(models) == 1 else counted(len(models), 'model')} on {plan.release.name}",
        options={"runs": sorted(run.pk for run in runs)},
        work=_unanswered(runs),
        by=by,
        concurrency=concurrency,
        max_cost=max_cost,
        foreground=foreground,
    )
    return job, runs


def _unanswered(runs: list[Run]) -> Iterator[tuple[int, int]]:
    for run in runs:
        questions = run.questions().exclude(pk__in=run.answers.values("question")).order_by("pk")
        for pk in list(questions.values_list("pk", flat=True)):
            yield run.pk, pk
