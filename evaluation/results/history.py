"""Each system's runs in the order in which they were made, over all of a study's releases."""

from civi.grouping import grouped
from civi.models import Study
from evaluation.measures.facts import RunFacts, questions_of, runs_of
from evaluation.results import run_groups


def histories(study: Study, form: str) -> list[list[RunFacts]]:
    """A label on a release has one run here, and only once it is half scored. Repeats are not a later time."""
    runs = [
        facts
        for release in study.releases.filter(runs__form=form).distinct()
        for facts in runs_of(release, questions_of(release, form))
        if facts.run.repeat == 1 and facts.scored and facts.scored >= facts.unscored
    ]
    standing = run_groups.fullest(runs, lambda run: (run_groups.system(run), run.release_id, run.label))
    standing.sort(key=lambda facts: (facts.run.created_at, facts.run.pk))
    return list(grouped(standing, lambda facts: run_groups.system(facts.run)).values())
