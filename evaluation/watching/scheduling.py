"""The labelled run that goes with each scheduled re-check."""

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from civi.alerts import raise_alert
from civi.audit import record
from civi.errors import Refused, ServiceFault
from civi.formatting import money
from civi.jobs.progress import with_progress
from civi.models import Job, Member, Study
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Run, Watch
from evaluation.results.run_groups import system
from evaluation.running.notices import unused_label
from evaluation.running.planning import Plan, start_evaluation
from evaluation.running.queueing import CONCURRENCY, last_job_of
from evaluation.running.systems import is_named
from evaluation.subsets import find_subset
from validation.models import RecheckSchedule
from validation.releases.freezing import find_release
from validation.releases.rechecking import set_schedule


def repeatable_runs(study: Study) -> list[Run]:
    """The latest run of each system and subset. One with answers is known to work, and is never removed."""
    answered = Exists(Answer.objects.filter(run=OuterRef("pk")))
    runs = Run.objects.filter(answered, release__study=study, parent=None, imported=False, repeat=1, hidden=False)
    ordered = runs.select_related("release", "subset").order_by("pk")
    return list({(system(run), run.subset and run.subset.size): run for run in ordered}.values())


def _plan(watch: Watch) -> Plan:
    """The run's set-up on the latest release, with a new label, in each form that its own label was run in."""
    run, release = watch.run, find_release(watch.study, None)
    assert run is not None
    alike = run.release.runs.filter(parent=None, model=run.model, condition=run.condition, label=run.label)
    judges = dict(alike.values_list("form", "judge")) | {run.form: run.judge}
    subset = run.subset
    if subset and subset.release_id != release.pk:
        subset = find_subset(release, str(subset.size)) if subset.size < release.size else None
    return Plan(
        release=release,
        models=[run.model],
        conditions=[run.condition],
        search=run.search or Run.Search.EXA,
        subset=subset,
        settings=Settings(**run.settings),
        extractor=next((other.wanted_extractor for other in [run, *alike] if other.wanted_extractor), ""),
        diagnose=watch.diagnose and run.may_search,
        label=unused_label(watch.study),
        agent=None if is_named(run.model) else run.agent,
        judge=max(judges.values()),
        form=run.form if len(judges) == 1 else "",
    )


def check_watch(watch: Watch) -> None:
    """Refuse now what could not start later. It may take seconds, so call it outside a transaction."""
    if watch.run:
        _plan(watch).check()


@transaction.atomic
def save_watch(*, watch: Watch, every_days: int, start_now: bool = False, by: Member | None) -> None:
    study = watch.study
    if not every_days and (watch.run or start_now):
        raise Refused("Choose how often, or choose no run.")
    set_schedule(study=study, every_days=every_days, by=by)
    chosen = {name: getattr(watch, name) for name in ("run", "max_cost", "diagnose", "drop_points")}
    Watch.objects.update_or_create(study=study, defaults=chosen | ({} if watch.run else {"due_since": None}))
    if start_now:
        RecheckSchedule.objects.filter(study=study).update(due_at=timezone.now())
    what = f"{watch.run.model}, at most {money(watch.max_cost)} each time" if watch.run else "none"
    record(
        study, by, "run.scheduled", f"Set the scheduled run: {what}. Alert on a drop over {watch.drop_points:g} points"
    )


def mark_due(study: Study) -> None:
    """Mark the scheduled run as due, in the transaction that moves the schedule on.

    However many times were missed, one run is owed.
    """
    Watch.objects.filter(study=study, run__isnull=False, due_since=None).update(due_since=timezone.now())


def start_due_runs() -> None:
    """A run waits for the one before it, so a slow system is never asked twice over."""
    due = Watch.objects.filter(due_since__isnull=False, run__isnull=False).exclude(job__state=Job.State.RUNNING)
    for watch in due.select_related("study", "run__release"):
        assert watch.run and watch.due_since
        row = Watch.objects.filter(pk=watch.pk)
        unclaimed = row.filter(due_since=watch.due_since)
        try:
            check_watch(watch)
            with transaction.atomic():
                Study.lock(watch.pk)
                if unclaimed.update(due_since=None):
                    earlier = last_job_of(watch.run)
                    concurrency = earlier.concurrency if earlier else CONCURRENCY
                    job, _ = start_evaluation(
                        plan=_plan(watch), by=None, concurrency=concurrency, max_cost=watch.max_cost
                    )
                    row.update(job=job)
        except (Refused, ServiceFault) as error:
            with transaction.atomic():
                if unclaimed.update(due_since=None):
                    raise_alert(
                        study=watch.study,
                        event="run.not_started",
                        subject=round(watch.due_since.timestamp() * 1000),
                        title=f"The scheduled run of {watch.run.model} could not start",
                        summary=str(error),
                        path=watch.study.url("watching:schedule"),
                    )


def alert_if_unfinished(study: Study) -> None:
    """A system that is down has no drop to show, and must not pass for one that is well."""
    watch = Watch.objects.filter(study=study).select_related("job").first()
    job = watch.job if watch else None
    if not job or not (job.state == Job.State.FINISHED or (job.state == Job.State.PAUSED and job.message)):
        return
    if not (progress := with_progress([job])[0]).complete:
        cause = job.message or job.tasks.exclude(error="").values_list("error", flat=True).last() or ""
        raise_alert(
            study=study,
            event="run.unfinished",
            subject=job.pk,
            title="A scheduled run did not finish",
            summary=f"{job.label}: {progress.done:,} of {progress.total:,} done. {cause}".strip(),
            path=job.get_absolute_url(),
        )
