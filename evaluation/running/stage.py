"""What this stage adds to the foundation."""

from civi import registry
from civi.jobs import handlers
from civi.models import Job, Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from evaluation.judging.auditing import auditable_replies, latest_audit
from evaluation.models import Answer
from evaluation.running.answer_tasks import AnswerQuestions
from evaluation.running.extracting import ExtractLetters
from evaluation.running.injecting import InjectSources
from evaluation.running.queueing import KINDS
from evaluation.running.regrading import GradeImportedReplies, GradeReplies
from validation.models import Release
from validation.releases.freezing import latest_release


def register() -> None:
    handlers.register(AnswerQuestions, InjectSources, ExtractLetters, GradeReplies, GradeImportedReplies)
    registry.sections.append(Section(310, "Answers", "Runs", "running:runs", by_release=True))
    registry.stages.append(Stage(60, _describe))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    study = member.study
    release = latest_release(study)
    if release is None:
        return Card("Evaluate", "None yet", "Needs a release", "running:runs"), []
    runs = list(release.runs.filter(parent=None).select_related("release", "subset"))
    if not runs:
        detail = f"Release {release.name} has no answers yet. The built-in agents need no key."
        action = NextAction(Role.RESEARCHER, "Evaluate a model", detail, "Set up a run", study.url("running:new"))
        return Card("Evaluate", "None yet", f"On release {release.name}", "running:runs"), [action]
    scored, total = Answer.objects.filter(run__in=runs).count(), sum(run.size for run in runs)
    detail = f"{scored:,} of {total:,} answers" if scored < total else counted(scored, "answer")
    card = Card("Evaluate", counted(len(runs), "run"), detail, "running:runs", scored, total)
    jobs = study.jobs.filter(kind__in=KINDS).under_way().order_by("-pk")
    if paused := next((job for job in jobs if job.state == Job.State.PAUSED), None):
        detail = paused.message or paused.label
        return card, [NextAction(Role.RESEARCHER, "A run is paused", detail, "Open it", paused.get_absolute_url())]
    if scored < total and not jobs and any(run.can_be_added_to for run in runs):
        title, detail = f"{counted(total - scored, 'answer')} unscored", "They are left out of every figure."
        return card, [NextAction(Role.RESEARCHER, title, detail, "See the runs", study.url("running:runs"))]
    return card, _audit_actions(release, member) if release.open_size else []


def _audit_actions(release: Release, member: Member) -> list[NextAction]:
    url, detail = member.study.url("running:judge"), "The judge’s agreement with people stands beside every figure."
    if (progress := latest_audit(release)) and progress.waiting:
        role = Role.VALIDATOR if member.is_validator else Role.RESEARCHER
        return [NextAction(role, f"Grade {counted(progress.waiting, 'reply', 'replies')}", detail, "Grade", url)]
    if not progress and auditable_replies(release).exists():
        return [NextAction(Role.RESEARCHER, "Audit the judge", detail, "Draw a sample", url, can_wait=True)]
    return []
