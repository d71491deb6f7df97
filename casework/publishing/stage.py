"""What cases add to publishing."""

from collections.abc import Collection
from functools import partial

from django.db.models import QuerySet

from casework.models import CaseRelease
from casework.packets.held_back import KIND, groups_of
from casework.packets.labels import why_keys_are_hidden
from casework.packets.releases import find_case_release
from casework.publishing._dataset import dataset
from casework.publishing._results import results
from casework.results.publishing import public_replay
from casework.results.selection import run_name, select
from civi.models import Member, Study
from civi.publishing.publishers import PUBLISHERS, Dataset, Group, Publisher, Replay, Results


def register() -> None:
    PUBLISHERS.append(_Cases())


class _Cases(Publisher):
    kind, item, group = KIND, "case", ("family or contract", "families or contracts")
    answers_help = "It has the keys of disclosed cases only, and each city’s bundle once."
    split_caution = (
        "Anyone with CIVI can make library cases and city tasks again, with their keys, from the seed that they were "
        "made with. If that is the default, 0, holding them back keeps nothing secret: make them from a long seed."
    )

    def releases(self, study: Study) -> QuerySet[CaseRelease]:
        return study.case_releases.all()

    def find(self, study: Study, name: str | None) -> CaseRelease:
        return find_case_release(study, name)

    def groups(self, release: CaseRelease) -> list[Group]:
        return groups_of(release.study, release.cases.values_list("kind", "family", "code"))

    def dataset(self, release: CaseRelease, items: Collection[str], *, answers: str, by: Member | None) -> Dataset:
        return dataset(release, items, answers=answers, by=by)

    def results(self, release: CaseRelease, held_back: Collection[str]) -> list[Results]:
        return results(release, held_back)

    def replays(self, release: CaseRelease, held_back: Collection[str], by: Member | None) -> list[Replay]:
        codes = set(release.study.disclosures.values_list("code", flat=True)).difference(held_back)
        if not codes or why_keys_are_hidden(by, codes):
            return []
        selection = select(release)
        return [
            Replay(
                *(outcome.attempt, case.code, case.title, run_name(run), outcome.status_in_words, case.kind),
                html=partial(public_replay, outcome.attempt, back=f"../{case.kind}.html#replays"),
            )
            for case in selection.all_cases
            for run in selection.all_runs
            if case.code in codes and not (run.hidden or run.imported)
            if (outcome := selection.attempted.get((run.pk, case.code))) and outcome.attempt and outcome.finished
        ]
