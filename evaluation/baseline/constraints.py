"""The human baseline's constraints across tables."""

from civi.cross_table import Same, Within
from evaluation.baseline.models import Baseline, Participant, Response

CONSTRAINTS = [
    Same("baseline_on_a_subset_of_its_release", Baseline, "subset__release", "release"),
    Same("consent_to_the_baselines_own_briefing", Participant, "briefing__baseline", "baseline"),
    Within("response_within_its_baseline", Response, "question", "participant__baseline__subset__questions"),
]
