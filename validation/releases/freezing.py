"""Freezing and finding releases."""

import hashlib
import json
from collections.abc import Iterable

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.text import clean, counted, normalise_space
from validation.models import Form, Question, Release, ReleasedQuestion
from validation.outcomes import AWAITING, accepted_questions, current_questions, releasable_questions

MAX_NAME = 120


@transaction.atomic
def freeze_release(*, study: Study, name: str, by: Member | None) -> Release:
    name = normalise_space(clean(name))
    if not name or len(name) > MAX_NAME:
        raise Refused(f"A release needs a name of at most {MAX_NAME} characters.")
    Study.lock(study.pk)
    if study.releases.filter(name=name).exists():
        raise Refused(f"There is already a release named “{name}”, and releases never change. Choose another name.")
    questions = list(
        releasable_questions(study).select_related("page", "cell").prefetch_related("jurisdiction__parent__parent")
    )
    if not questions and accepted_questions(study).exists():
        raise Refused("Every accepted question is stale: a quote has left its page. Confirm or repair some first.")
    if not questions:
        waiting = current_questions(study).filter(AWAITING).count()
        raise Refused(
            f"No question is accepted yet: {counted(waiting, 'question awaits', 'questions await')} verdicts. "
            "If they were validated elsewhere, import them with --validated."
            if waiting
            else "No question is accepted yet. Generate or import some first."
        )
    told = {question.pk: question.jurisdiction.full_name for question in questions}
    return store_release(Release(study=study, name=name, content_hash=content_hash(questions), frozen_by=by), told)


def store_release(
    release: Release, jurisdiction_names: dict[int, str], languages: dict[int, str] | None = None
) -> Release:
    """Both are by the ids of its questions. One that is not in `languages` is released in today's language."""
    languages = dict(Question.objects.filter(study=release.study_id).values_list("pk", "language")) | (languages or {})
    release.size = len(jurisdiction_names)
    open_questions = Question.objects.filter(study=release.study_id, form=Form.OPEN).values_list("pk", flat=True)
    release.open_size = len(jurisdiction_names.keys() & set(open_questions))
    release.save()
    ReleasedQuestion.objects.bulk_create(
        ReleasedQuestion(release=release, question_id=pk, jurisdiction_name=name, language=languages[pk])
        for pk, name in jurisdiction_names.items()
    )
    summary = f"Froze release {release.name} with {counted(release.size, 'question')}"
    record(release.study, release.frozen_by, "release.frozen", summary)
    return release


def content_hash(questions: Iterable[Question]) -> str:
    return hash_of_contents(
        [
            *(q.jurisdiction.full_name, q.code, q.stem, q.options, q.answer or q.reference, q.quotes),
            *(q.page.url, q.cell.division),
        ]
        for q in questions
    )


def hash_of_contents(contents: Iterable[list[object]]) -> str:
    """The same questions give the same hash in any database and in any order."""
    return hashlib.sha256("\n".join(sorted(map(json.dumps, contents))).encode()).hexdigest()


def latest_release(study: Study) -> Release | None:
    return study.releases.order_by("pk").last()


def find_release(study: Study, name: str | None) -> Release:
    release = study.releases.filter(name=name).first() if name else latest_release(study)
    if release:
        return release
    if known := ", ".join(f"“{release.name}”" for release in study.releases.order_by("pk")):
        raise Refused(f"There is no release named “{name}”. The releases are {known}.")
    raise Refused(f"“{study.name}” has no release yet. Freeze one first, in the browser or with `civi release NAME`.")
