"""Loading the demo study, through the same actions as any other."""

from collections.abc import Callable
from importlib import import_module
from itertools import chain, count
from pathlib import Path
from warnings import warn

from django.db import transaction

from civi import registry
from civi.files.importing import import_files
from civi.members import add_member
from civi.models import Job, Person, Role, Study
from civi.studies import create_study, study_named
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.demo import baseline, curation, questions, verdicts
from evaluation.models import Run
from evaluation.running.diagnosing import agentic_runs, start_diagnosis
from evaluation.running.planning import CONDITIONS, Plan, start_evaluation
from validation.releases.freezing import freeze_release

CONTENT = Path(__file__).parent / "content"


def load_demo(*, by: Person | None, run: Callable[[Job], None], warn: Callable[[str], None] = warn) -> Study:
    """`run` takes a job to its end, and `warn` is told what this machine cannot show.

    Loading again adds nothing, but finishes what was left undone.
    """
    study = Study.objects.filter(is_demo=True).first() or _create_study()
    if by:
        add_member(study=study, person=by, roles=[Role.LEAD])
    release = study.releases.earliest("pk")
    if not release.runs.exists() or study.jobs.exclude(state=Job.State.FINISHED).exists():
        plan = Plan(release, models=list(BUILTIN_AGENTS), conditions=list(CONDITIONS), search=Run.Search.LOCAL)
        run(start_evaluation(plan=plan, by=None, foreground=True)[0])
        builtin_runs = list(agentic_runs(release).filter(model__in=BUILTIN_AGENTS))
        run(start_diagnosis(runs=builtin_runs, by=None, foreground=True))
    for part in registry.demo_parts:
        for missing in import_module(part).finish(study, run):
            warn(missing)
    return study


@transaction.atomic
def _create_study() -> Study:
    if study := Study.objects.filter(is_demo=True).first():  # Another request has just loaded it.
        return study
    names = chain(["Demo study"], (f"Demo study {number}" for number in count(2)))
    name = next(name for name in names if not study_named(name))
    study = create_study(name=name, is_demo=True, pages_per_cell=3, pool_factor=1, min_questions=2)
    add_member(study=study, name="Demo curator", roles=[Role.CURATOR])
    for letter in "AB":
        add_member(study=study, name=f"Demo validator {letter}", roles=[Role.VALIDATOR])
    add_member(study=study, name="Demo researcher", roles=[Role.RESEARCHER])
    import_files(paths=[CONTENT / "pages.jsonl", CONTENT / "questions.jsonl"], study=study)
    study.refresh_from_db()
    curation.prepare(study)
    verdicts.prepare(study)
    freeze_release(study=study, name="demo-1", by=None)
    questions.prepare(study)
    baseline.prepare(study)
    for part in registry.demo_parts:
        import_module(part).create(study)
    return study
