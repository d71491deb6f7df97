"""A made-up study of any size."""

from django.db import transaction

from benchmarks.standin import prose
from civi.models import Study
from tests import factories
from validation.models import Question

QUESTIONS_PER_PAGE = 7


@transaction.atomic
def add_questions(study: Study, count: int, *, validated: bool) -> None:
    """Seven to a page of 1,000 words, spread over levels and functions."""
    levels, questions = list(factories.PLACES), []
    for number in range(count):
        if number % QUESTIONS_PER_PAGE == 0:
            lines = [prose(number * 50 + line, 50) for line in range(20)]
            page = factories.make_page(
                study,
                level=levels[number % 3],
                division=study.divisions[number % 4],
                text="\n".join([*lines[:10], factories.QUOTE, *lines[10:]]),
            )
        stem = f"What holds for parking permit {number}? (Select all that apply)"
        questions.append(
            factories.unsaved_question(page, code=f"p{page.pk}_q{number}", stem=stem, validated_elsewhere=validated)
        )
    Question.objects.bulk_create(questions)
