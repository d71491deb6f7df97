"""Releases in files: freezing again those that exported questions name, and finding the one that answers belong to."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from django.db.models import Q, QuerySet
from django.db.models.functions import Concat

from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.problems import listed, reading
from civi.tables import Row
from civi.text import counted
from validation.files.finding import ID_HEADERS, QuestionFinder
from validation.files.question_records import AsReleased, QuestionRecord, StatedRelease
from validation.models import Question, Release
from validation.outcomes import ACCEPTED, current_questions
from validation.releases.freezing import find_release, hash_of_contents, latest_release, store_release


def store_releases(batch: Batch, records: list[QuestionRecord]) -> None:
    """Once the verdicts are stored. A file never makes a release that the study it came from did not have."""
    members: dict[StatedRelease, dict[int, AsReleased]] = defaultdict(dict)
    for record in records:
        for revision in (*record.earlier, record):
            for release, then in revision.releases.items() if revision.stored else ():
                members[release][revision.stored.id] = then
    last = ""
    for release in sorted(members):
        obstacle = _freeze(batch, release, members[release])
        last = "" if obstacle else release.name
        if obstacle:
            batch.count("releases", "skipped")
            batch.notes.append(f"Release {release.name} was not brought in: {obstacle}")
    batch.options["release"] = batch.options.get("release") or last


def _freeze(batch: Batch, stated: StatedRelease, members: dict[int, AsReleased]) -> str:
    """Returns why it cannot be frozen, if it cannot."""
    study, told = batch.study, {pk: then.jurisdiction for pk, then in members.items()}
    if held := study.releases.filter(name=stated.name).first():
        if held.content_hash != stated.content_hash:
            return "the study has another release of that name."
        batch.count("releases", "unchanged")
        return ""
    fields = ("code", "stem", "options", Concat("answer", "reference"), "quotes", "page__url", "cell__division")
    contents = ([told[pk], *content] for pk, *content in study.questions.values_list("pk", *fields) if pk in told)
    if hash_of_contents(contents) != stated.content_hash:
        return "some of its questions are missing or changed. Freeze a new release instead."
    # A question that was validated elsewhere may have been flagged since its release.
    fit = study.questions.filter(ACCEPTED | Q(validated_elsewhere=True)).values_list("pk", flat=True)
    if unfit := told.keys() - set(fit):
        return (
            f"{counted(len(unfit), 'of its questions is', 'of its questions are')} not accepted here. "
            "Import the questions again together with their verdicts, or as validated elsewhere."
        )
    languages = {pk: then.language for pk, then in members.items()}
    store_release(Release(study=study, frozen_by=batch.by, **stated._asdict()), told, languages)
    batch.count("releases", "added")
    return ""


def release_for_answers(batch: Batch, things: str, rows: Sequence[Row]) -> Release | None:
    """The release that imported answers belong to.

    Without one, the answers are skipped and the rest is imported. If there is no rest, the import is refused.
    """
    # Answers that came with a release of their own must not be scored against another's gold answers.
    lost_their_own = ("releases", "skipped") in batch.tally
    if (name := batch.options.get("release")) or (latest_release(batch.study) and not lost_their_own):
        return find_release(batch.study, name)
    files = listed(list(dict.fromkeys(row.file for row in rows)), 3)
    lack = "theirs was not brought in" if lost_their_own else "the study has none"
    first = "Freeze one" if batch.study.questions.exists() else "Import the questions and freeze one"
    where = "under Releases" if batch.by else "with `civi release NAME`"
    again = "alone" if lost_their_own else "again"
    advice = f"{things} belong to a release, and {lack}. {first} {where}, then import this {again}."
    if not batch.tally:
        raise Refused(f"{files}: {advice}")
    batch.count(things, "skipped", len(rows))
    batch.notes.append(f"Skipped {files}: {advice}")
    return None


class ReleasedFinder:
    """Finds answers' questions among a release's, which are given as `questions` with the fields that are needed."""

    def __init__(self, batch: Batch, questions: QuerySet[Question]) -> None:
        self._study = batch.study
        self._released = QuestionFinder(batch.study, questions)

    def find(self, row: Row) -> Question | None:
        """The row's released question, or None for a question of the study that the release left out."""
        with reading(row, *ID_HEADERS):
            question = self._released.look_up(row)
        if question is None:
            self._unreleased.find(row)
        return question

    @cached_property
    def _unreleased(self) -> QuestionFinder:
        return QuestionFinder(self._study, current_questions(self._study).only("code", "jurisdiction"))
