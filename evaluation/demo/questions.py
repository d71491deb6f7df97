"""A source that changes after the demo's release, so that there is a stale question to review."""

from pathlib import Path

from civi.models import Study
from curation.extraction import extract
from curation.models import Snapshot
from curation.snapshots import store_snapshot

SAVED_PAGE = Path(__file__).parent / "content" / "pages" / "ambervane-patient-travel-assistance.html"
URL = "https://health.ambervane.example/services/patient-travel-assistance"
BEFORE, AFTER = b"within 90 days of the appointment", b"within 60 days of the appointment"


def prepare(study: Study) -> None:
    """Call it once the release is frozen. The local search reads the release's own version of the page."""
    content = SAVED_PAGE.read_bytes().replace(BEFORE, AFTER)
    page = study.pages.get(url=URL)
    store_snapshot(page=page, extracted=extract(content, url=URL), method=Snapshot.Method.FILE, content=content)
