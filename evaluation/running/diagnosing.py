"""Starting ARISE over agentic runs."""

from collections.abc import Sequence
from typing import Unpack

from django.db import transaction
from django.db.models import QuerySet

from civi.clients.catalogue import catalogue_of
from civi.clients.configured import on_own_network, split_model
from civi.clients.systems import Spec, why_no_source
from civi.errors import Refused
from civi.jobs.control import Limits
from civi.models import Job, Member
from civi.packing import unpack
from civi.text import counted
from evaluation.models import Run
from evaluation.models.runs import SEARCHING
from evaluation.running.agents import check_agent
from evaluation.running.queueing import diagnosable_failures, open_job, queue_diagnosis, unretried_failures
from evaluation.running.searching import check_search
from evaluation.running.systems import check_system, named_system, provider_knows
from validation.models import Release


def agentic_runs(release: Release) -> QuerySet[Run]:
    return release.runs.filter(condition__in=SEARCHING, parent=None).order_by("pk")


def why_undiagnosable(run: Run, *, as_model: str = "", agent: Spec | None = None) -> str:
    """Why nobody can be asked the run's failures again, or grade the replies, or "" if they can. It calls no model."""
    if run.imported and (judge := run.next_judge or run.judge) and not provider_knows(judge):
        return (
            f"its grades are by {judge}, which no provider is known to serve. Have a model grade it first: "
            "`civi rescore` with --model and --judge MODEL"
        )
    if as_model:
        return ""
    if spec := agent or (named_system(run.model) if run.imported else run.agent):
        return why_no_source(spec)
    if run.imported and (run.agent or not (provider_knows(run.model) or _said_to_be_a_model(run))):
        return (
            "it was imported, and no provider is known to serve that name. Say what gave its answers: "
            "`civi diagnose` with --model, and --as MODEL or --agent SPEC"
        )
    return ""


def _said_to_be_a_model(run: Run) -> bool:
    """For a name that the provider does not list.

    An id that was given with a results workbook is taken at its word. The workbook's own name for a model is tried only
    on a server of the team's own, which may have aliases. CIVI's export is believed where there is no list to check.
    """
    if Run.objects.filter(model=run.model, agent__isnull=False).exists():
        return False
    packed = run.answers.values_list("trace__packed", flat=True).first()
    trace = unpack(packed) if packed is not None else {}
    if "model_id_given" in trace or ("from_workbook" in trace and on_own_network(run.model) and " " not in run.model):
        return True
    return bool(run.prompt_version) and not catalogue_of(split_model(run.model)[0]).models


def start_diagnosis(
    *,
    runs: Sequence[Run],
    by: Member | None,
    retry_control: bool = False,
    as_model: str = "",
    agent: Spec | None = None,
    **limits: Unpack[Limits],
) -> Job:
    """`retry_control` also asks each failure again unchanged, to show how many turn right by chance.

    `as_model` or `agent` is what gave an imported run's answers, where the run's own name does not say.
    """
    if not runs:
        raise Refused("There is no agentic run to diagnose. Evaluate a model with search first.")
    if (as_model or agent) and (len({run.model for run in runs}) > 1 or not all(run.imported for run in runs)):
        raise Refused("--as and --agent say what gave one imported model’s answers. Name that model with --model.")
    asked_instead = {}
    for run in runs:
        retries = retry_control and unretried_failures(run).exists()
        if retries and run.search:
            check_search(run.search, run.release)
        if not retries and not diagnosable_failures(run).exists():
            continue
        model, spec = as_model or run.model, run.agent
        if why := why_undiagnosable(run, as_model=as_model, agent=agent):
            raise Refused(f"{run.model} cannot be diagnosed: {why}.")
        if run.imported and (model, spec := agent or named_system(model)) != (run.model, run.agent):
            asked_instead[str(run.pk)] = {"model": model, "agent": spec}
        if spec:
            check_system(model, spec)
        else:
            check_agent(model, native=run.condition == Run.Condition.NATIVE)
        if reader := run.wanted_extractor or run.next_judge or run.judge:
            check_agent(reader)
    with transaction.atomic():
        job = open_job(
            runs,
            "diagnose",
            f"Diagnose the failures of {runs[0].model if len(runs) == 1 else counted(len(runs), 'run')}",
            by,
            limits,
            diagnose=True,
            retry_control=retry_control,
            asked_instead=asked_instead,
        )
        queue_diagnosis(job, runs)
    return job
