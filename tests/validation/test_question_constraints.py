import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from tests.factories import make_page, make_question
from validation.models import Drift, Prompt, RecheckSchedule


def test_the_database_refuses_what_would_falsify_a_questions_history(study, lead):
    question = make_question(make_page(study))
    drift = {"question": question, "snapshot": question.snapshot, "lost_quotes": []}
    Drift.objects.create(**drift)
    Prompt.objects.create(study=study, version=1, text="Ask.")
    breaches = [
        lambda: Drift.objects.create(**drift),
        lambda: Drift.objects.update(confirmed_by=lead),
        lambda: Prompt.objects.create(study=study, version=1, text="Ask again."),
        lambda: Prompt.objects.update(text="Something else."),
        lambda: RecheckSchedule.objects.create(study=study, every_days=0, due_at=timezone.now()),
        lambda: study.questions.update(revision_note="Another reason"),
    ]
    for breach in breaches:
        with pytest.raises(IntegrityError), transaction.atomic():
            breach()
