"""A participant's session. No key enters a context here, and no grade before the baseline has closed."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from casework.baseline.assigning import draft_of, finish_if_done
from casework.baseline.progress import cases_of, with_grades
from casework.desk.views import Desk, serve_desk
from casework.models import CaseBaseline, CaseParticipant
from casework.results.figures import DECIDED
from civi.access import public
from civi.errors import Refused
from civi.participants import ENDED
from civi.views import recruitment
from civi.views.participant_sessions import ask_consent, closing_page, offer_pause, offer_withdrawal, shared_page
from civi.views.participants import ParticipantLinks


def _people(request: HttpRequest) -> QuerySet[CaseParticipant]:
    return CaseParticipant.objects.select_related("baseline__release__study")


LINKS = ParticipantLinks(_people, "case-session:enter", "case-session:resume")


@public
@never_cache
def enter(request: HttpRequest) -> HttpResponse:
    return LINKS.enter(request)


@public
@never_cache
def join(request: HttpRequest, entry_slug: str) -> HttpResponse:
    return recruitment.join(request, get_object_or_404(CaseBaseline, entry_link__slug=entry_slug), LINKS)


@LINKS.view()
def resume(request: HttpRequest, participant: CaseParticipant) -> HttpResponse:
    base = LINKS.session_path(participant)
    if participant.phase == "withdrawn":
        return shared_page(request, participant, base, "withdrawn")
    if participant.phase == "consent":
        return redirect(f"{base}consent/")
    return case_list(request, participant, base)


def case_list(request: HttpRequest, participant: CaseParticipant, base: str) -> HttpResponse:
    """After closing it gives their score, and only as a total, so that the cases can be used again."""
    cases, closed = cases_of(participant), not participant.baseline.is_open
    context: dict[str, Any] = {"cases": cases, "closed": closed, "finished": participant.finished_at}
    if closed and participant.finished_at:
        statuses = [case.status for case in with_grades(cases)]
        context |= {"passed": statuses.count("passed"), "undecided": sum(one not in DECIDED for one in statuses)}
    return closing_page(request, participant, base, "casework/baseline/session.html", **context)


@LINKS.view("answering", "done")
def desk(request: HttpRequest, participant: CaseParticipant, position: int) -> HttpResponseBase:
    """A participant's desk for one case.

    It stays open to someone who has finished, so that a repeat of their last hand-in gets the same reply.
    """
    if not participant.baseline.is_open:
        raise Refused(gettext(ENDED))
    if not 1 <= position <= len(participant.order):
        raise Http404
    base = LINKS.session_path(participant)
    theirs = Desk(
        draft=draft_of(participant, position),
        back_url=base,
        back_label=gettext("Your cases"),
        done_url=base,
        on_hand_in=lambda _: finish_if_done(participant),
        may_give_up=True,
        outbox_scope=base,
    )
    return serve_desk(request, theirs)


@LINKS.view("consent")
def consent(request: HttpRequest, participant: CaseParticipant) -> HttpResponse:
    base = LINKS.session_path(participant)
    return ask_consent(request, participant, base, then=base)


@LINKS.view("answering", "done")
def information(request: HttpRequest, participant: CaseParticipant) -> HttpResponse:
    return shared_page(request, participant, LINKS.session_path(participant), "information")


@LINKS.view("answering", "done")
def personal_link(request: HttpRequest, participant: CaseParticipant) -> HttpResponse:
    return shared_page(request, participant, LINKS.session_path(participant), "personal_link")


@LINKS.view()
def pause(request: HttpRequest, participant: CaseParticipant) -> HttpResponse:
    return offer_pause(request, participant, LINKS)


@LINKS.view("consent", "answering", "done")
def withdraw(request: HttpRequest, participant: CaseParticipant) -> HttpResponse:
    return offer_withdrawal(request, participant, LINKS.session_path(participant))
