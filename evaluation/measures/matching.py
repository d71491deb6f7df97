"""Lining a run up with another release's questions, so that runs on two releases can be paired."""

import json
from dataclasses import replace
from typing import Any

from evaluation.measures.facts import Answers, Array, Questions, RunFacts
from validation.models import Question, Release


def on_questions(facts: RunFacts, release: Release, questions: Questions) -> RunFacts:
    """The run with a place for each of `questions`. It was never asked those that are new or changed there."""
    import numpy as np

    if facts.run.release_id == release.pk:
        return facts
    places = _places(facts, release, questions)
    found, moved = places >= 0, replace(facts, questions=questions)
    marks = {mark: values[places] & found for mark, values in facts.answers.marks.items()}
    moved.answers = Answers(np.where(found, facts.answers.ids[places], np.nan), marks)
    return moved


def _places(facts: RunFacts, release: Release, questions: Questions) -> Array:
    """For each of `questions`, its place among the run's own, or -1."""
    import numpy as np

    own = {pk: place for place, pk in enumerate(facts.questions.ids.tolist())}
    # A question that was sent back and accepted again is a new revision in the same words.
    before = _only_in(facts.run.release_id, release.pk)
    for content, pk in _only_in(release.pk, facts.run.release_id).items():
        own[pk] = own.get(before.get(content), -1)
    return np.array([own.get(pk, -1) for pk in questions.ids.tolist()], dtype=int)


def _only_in(release_id: int, other_id: int) -> dict[str, Any]:
    """The ids of one release's questions that the other lacks, by their content."""
    questions = Question.objects.filter(releases=release_id).exclude(releases=other_id)
    rows = questions.values_list("pk", "jurisdiction", "code", "stem", "options", "answer", "reference", "quotes")
    return {json.dumps(content): pk for pk, *content in rows}
