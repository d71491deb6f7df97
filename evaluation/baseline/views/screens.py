"""The pages that a participant sees, shared by real sessions and the researcher's preview.

No gold answer, quote, source address or page title ever enters a context here.
"""

import time
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import translation

from civi.forms import ConsentForm
from civi.languages import primary_language
from civi.translations import LANGUAGES
from civi.views.participant_sessions import closing_page, session_page, shared_page
from evaluation.agent.prompts import Prompted
from evaluation.baseline import _attention, wording
from evaluation.baseline.forms import form_state
from evaluation.baseline.models import MAX_PAGE_USED, Briefing, Participant, Response
from evaluation.scoring import is_correct
from validation.letters import LETTERS
from validation.models import ReleasedQuestion


@dataclass(frozen=True)
class Sitting:
    participant: Participant
    """Unsaved in a preview."""
    base: str
    """Every page of the session is below this path."""

    @property
    def is_preview(self) -> bool:
        return self.participant.pk is None

    @property
    def total(self) -> int:
        return len(self.participant.order)

    @property
    def responses(self) -> QuerySet[Response]:
        return Response.objects.none() if self.is_preview else self.participant.responses.all()

    @property
    def briefing(self) -> Briefing:
        return self.participant.briefing or self.participant.baseline.briefings.latest()

    def url(self, step: str | int) -> str:
        """A step is a page's name or a position."""
        if isinstance(step, int):
            step = "practice" if step < 1 else "review" if step > self.total else step
        return f"{self.base}{step}/"


def show(request: HttpRequest, sitting: Sitting, name: str, **context: Any) -> HttpResponse:
    if name in ("consent", "information", "personal_link", "pause", "withdraw", "withdrawn"):
        return shared_page(request, sitting.participant, sitting.base, name, **context)
    template = f"baseline/session/{name}.html"
    return session_page(request, sitting.participant, sitting.base, template, total=sitting.total, **context)


def consent(request: HttpRequest, sitting: Sitting, form: ConsentForm | None = None) -> HttpResponse:
    return show(request, sitting, "consent", form=form)


def information(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return show(request, sitting, "information")


def _asked(question: Prompted, language: str = "") -> dict[str, Any]:
    return {"question": question, "language": language, "options": list(zip(LETTERS, question.options, strict=False))}


def practice(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    """The practice question, with feedback on the ticks in the query. Nothing about it is stored."""
    ticked, asked = set(request.GET.getlist("letters")), wording.practice_question()
    options = dict(zip(LETTERS, asked.options, strict=True))
    return show(
        request,
        sitting,
        "practice",
        **_asked(asked),
        response={"letters": ticked},
        checked="check" in request.GET,
        missing=[text for letter, text in options.items() if letter in set(wording.PRACTICE_ANSWER) - ticked],
        extra=[text for letter, text in options.items() if letter in ticked - set(wording.PRACTICE_ANSWER)],
    )


def question_id_at(sitting: Sitting, position: int) -> int:
    if not 1 <= position <= sitting.total:
        raise Http404
    return sitting.participant.order[position - 1]


def _asked_at(sitting: Sitting, position: int) -> dict[str, Any]:
    """An attention item takes the place and, if it can, the language of the question before it, to look the same."""
    order = sitting.participant.order[:position]
    latest = next(pk for pk in reversed(order) if pk > 0)
    released = ReleasedQuestion.objects.filter(release=sitting.participant.baseline.release_id, question=latest)
    language, place, stem, options = released.values_list(
        "language", "jurisdiction_name", "question__stem", "question__options"
    ).get()
    if order[-1] == latest:
        return _asked(Prompted(place, stem, options), language)
    if primary_language(language) not in LANGUAGES:
        language = language and translation.get_language()
    with translation.override(primary_language(language) or translation.get_language()):
        return _asked(_attention.attention_item(order[-1], place), language)


def question(request: HttpRequest, sitting: Sitting, position: int, problem: str = "") -> HttpResponse:
    response = sitting.participant.response_to(question_id_at(sitting, position))
    return show(
        request,
        sitting,
        "question",
        **_asked_at(sitting, position),
        position=position,
        problem=problem,
        response=response,
        was=form_state(response),
        shown=f"{time.time():.3f}",
        briefing=sitting.briefing,
        max_page_used=MAX_PAGE_USED,
    )


def review(request: HttpRequest, sitting: Sitting, problem: str = "") -> HttpResponse:
    saved = {} if sitting.is_preview else sitting.participant.ticks()
    items = [(position, *saved.get(pk, ("", False))) for position, pk in enumerate(sitting.participant.order, 1)]
    return show(
        request,
        sitting,
        "review",
        items=items,
        unanswered=[position for position, letters, _ in items if not letters],
        marked=[position for position, _, marked in items if marked],
        problem=problem,
    )


def done(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    """The score is given only after closing, and only as a total, so the questions can be used again."""
    closed, finished = not sitting.participant.baseline.is_open, bool(sitting.participant.finished_at)
    right = None
    if closed and finished:
        right = sum(is_correct(*pair) for pair in sitting.responses.values_list("letters", "question__answer"))
    questions = sum(pk > 0 for pk in sitting.participant.order)
    context = {"closed": closed, "finished": finished or sitting.is_preview, "right": right, "total": questions}
    return closing_page(request, sitting.participant, sitting.base, "baseline/session/done.html", **context)


def withdrawal(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return show(request, sitting, "withdraw")


def pause(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return show(request, sitting, "pause")
