"""Adding cases to the demo, and running the built-in agents on them, through the same actions as any other."""

from collections.abc import Callable, Iterator

from casework.demo import analysis, office
from casework.grading.grades import needing_grades
from casework.models import CaseRelease, Submission
from casework.packets.releases import freeze_case_release
from casework.running.planning import Plan, start_runs
from civi.errors import Refused
from civi.models import Job, Study

_RELEASE = "demo-cases-1"


def create(study: Study) -> None:
    office.add_cases(study)
    analysis.add_cases(study)
    release = freeze_case_release(study=study, name=_RELEASE, by=None)
    office.open_work(release)


def finish(study: Study, run: Callable[[Job], None]) -> Iterator[str]:
    """A demo that an earlier version loaded has no cases, and is left as it is."""
    if not (release := study.case_releases.filter(name=_RELEASE).first()):
        return
    if grading := office.import_made_up_work(release):
        run(grading)
    yield from _run_agents(Plan(release, office.AGENTS, kind="office"), run)
    for plan in analysis.plans(release):
        yield from _run_agents(plan, run)


def _run_agents(plan: Plan, run: Callable[[Job], None]) -> Iterator[str]:
    if _is_done(plan.release, [fields["fingerprint"] for fields in plan.run_fields()]):
        return
    try:
        job, _ = start_runs(plan=plan, by=None, foreground=True)
    except Refused as refusal:
        yield (
            f"The built-in agents have not worked the demo’s {plan.kind} cases, so these have no replay yet. "
            f"{refusal}\nThen run `civi demo` again."
        )
    else:
        run(job)


def _is_done(release: CaseRelease, fingerprints: list[str]) -> bool:
    runs = release.runs.filter(fingerprint__in=fingerprints)
    return (
        runs.count() == len(fingerprints)
        and not runs.filter(attempts__finished_at=None).exists()
        and not needing_grades(Submission.objects.filter(attempt__run__in=runs)).exists()
    )
