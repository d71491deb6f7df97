"""What questions add to publishing."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from civi.grouping import grouped
from civi.models import Member, Study
from civi.publishing.publishers import PUBLISHERS, Dataset, Group, Publisher, Results
from evaluation.publishing._dataset import dataset
from evaluation.publishing._results import results
from validation.files.finding import first_written
from validation.models import Release
from validation.releases.freezing import find_release


def register() -> None:
    PUBLISHERS.append(_Questions())


def _with_item(release: Release) -> QuerySet[Any]:
    """An item is the id of a question's first revision."""
    return release.questions.annotate(item=first_written()).order_by("pk")


def _ids(release: Release, items: Collection[str]) -> set[int]:
    return {pk for pk, item in _with_item(release).values_list("pk", "item") if str(item) in items}


class _Questions(Publisher):
    kind, item, group = "questions", "question", ("source page", "source pages")
    answers_help = "It has the gold answers and quotes, which a search agent can find once it is public."

    def releases(self, study: Study) -> QuerySet[Release]:
        return study.releases.all()

    def find(self, study: Study, name: str | None) -> Release:
        return find_release(study, name)

    def groups(self, release: Release) -> list[Group]:
        by_page = grouped(_with_item(release).values_list("page__key", "item"), lambda row: row[0])
        return [Group(page, [str(item) for _, item in own]) for page, own in by_page.items()]

    def dataset(self, release: Release, items: Collection[str], *, answers: str, by: Member | None) -> Dataset:
        return dataset(release, _ids(release, items), with_answers=answers != "none")

    def results(self, release: Release, held_back: Collection[str]) -> list[Results]:
        return results(release, _ids(release, held_back))
