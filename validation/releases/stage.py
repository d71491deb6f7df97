"""What this stage adds to the foundation."""

from civi import registry
from civi.jobs import handlers
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from curation import snapshots
from validation.drift import check_page, stale_questions
from validation.outcomes import AWAITING, current_questions, releasable_questions
from validation.releases._stale_alerts import alert_on_stale_questions
from validation.releases.freezing import latest_release
from validation.releases.rechecking import RecheckPages, recheck_what_is_due


def register() -> None:
    handlers.register(RecheckPages)
    snapshots.on_stored.append(check_page)
    registry.on_tick.append(recheck_what_is_due)
    registry.alert_checks.append(alert_on_stale_questions)
    registry.sections.append(Section(230, "Questions", "Releases", "releases:list"))
    registry.stages.append(Stage(40, describe))


def describe(member: Member) -> tuple[Card, list[NextAction]]:
    study, actions = member.study, []
    release = latest_release(study)
    ready = releasable_questions(study)
    unreleased = (ready.exclude(pk__in=release.items.values("question")) if release else ready).count()
    if unreleased:
        detail = f"{counted(unreleased, 'accepted question is', 'accepted questions are')} " + (
            f"not in {release.name}." if release else "ready. Runs and baselines need a release."
        )
        judging = current_questions(study).filter(AWAITING).exists()
        url = study.url("releases:list")
        actions.append(NextAction(Role.RESEARCHER, "Freeze a release", detail, "Review", url, can_wait=judging))
    if stale := stale_questions(study).count():
        title, detail = f"Review {counted(stale, 'stale question')}", "A supporting quote has left its page."
        actions.append(NextAction(Role.RESEARCHER, title, detail, "Review", study.url("releases:sources")))
    if release is None:
        detail = f"{unreleased:,} accepted so far" if unreleased else "Needs accepted questions"
        return Card("Release", "None yet", detail, "releases:list"), actions
    detail = f"questions in {release.name}" + (f"; {stale:,} stale" if stale else "")
    return Card(
        "Release", f"{release.size:,}", detail, "releases:list", release.size, release.size + unreleased
    ), actions
