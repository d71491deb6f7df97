"""The warning that a release's pages have changed under its questions."""

from civi.exhibits.exhibit import with_advice
from civi.text import counted
from validation.models import Release
from validation.outcomes import STALE


def stale_count(release: Release) -> int:
    """A question that was repaired since counts too: the release keeps the old revision."""
    return release.questions.filter(STALE).count()


def stale_warning(release: Release) -> str:
    if not (count := stale_count(release)):
        return ""
    return with_advice(
        f"Release {release.name} has {counted(count, 'stale question')}: a supporting quote has left its page, so an "
        "answer that is right today may be scored wrong.",
        "review the sources and freeze a new release",
    )
