"""The demo's human baseline. It has no participants until a visitor takes it."""

from civi.models import Study
from evaluation.baseline.arranging import create_baseline

QUESTIONS = 10
INFORMATION = (
    f"This is the demo’s human baseline: {QUESTIONS} multiple-choice questions, shown just as a volunteer would get "
    "them.\n\n"
    "Its governments are made up, so no search engine knows the answers. Guess freely.\n\n"
    "Your answers and the time that each took are kept under a pseudonym, and show in the demo’s results once you "
    "finish. You can withdraw at any time, which deletes them."
)


def prepare(study: Study) -> None:
    release = study.releases.earliest("pk")
    create_baseline(release=release, name="Demo baseline", size=QUESTIONS, information=INFORMATION, by=None)
