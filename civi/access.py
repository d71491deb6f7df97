"""Who may open a route. Every view wears one of these decorators, which leaves its rule in `view.access`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from civi.errors import Refused
from civi.models import Member, Person, Role
from civi.permissions import Forbidden, memberships_of, require_role

View = Callable[..., HttpResponseBase]

PUBLIC = "public"
SIGNED_IN = "signed in"
FORM_KEY = "form_key"


def _ruled(view: View, rule: str | tuple[Role, ...]) -> View:
    view.access = rule  # type: ignore[attr-defined]
    return view


def public(view: View) -> View:
    """Open to anyone. A view behind a secret link checks the link itself."""
    return _ruled(view, PUBLIC)


def signed_in(view: View) -> View:
    """The view is called as `view(request, person, ...)`."""

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not isinstance(request.user, Person):
            return _ask_to_sign_in(request)
        return _explaining_refusals(view, request, request.user, kwargs)

    return _ruled(guarded, SIGNED_IN)


def study_view(*roles: Role) -> Callable[[View], View]:
    """A view decorator for members of the study in the URL who may act in one of `roles`; with none named, for all its
    members.

    The view is called as `view(request, member, ...)`. A refusal that it lets through is shown to the person.
    """
    allowed = roles or tuple(Role)

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, study: str, **kwargs: Any) -> HttpResponseBase:
            if not isinstance(request.user, Person):
                return _ask_to_sign_in(request)
            own = get_object_or_404(memberships_of(request.user), study__slug=study)
            member = _acting_member(request, own)
            vars(request).update(member=member, own_member=own)
            require_role(member, *allowed, what="This page")
            return _explaining_refusals(view, request, member, kwargs)

        return _ruled(guarded, allowed)

    return decorate


def acting_key(member: Member) -> str:
    return f"acting-{member.study_id}"


def _acting_member(request: HttpRequest, own: Member) -> Member:
    """In the demo, and only there, a lead may stand in for one of its account-less roles."""
    if own.study.is_demo and own.is_lead and (pk := request.session.get(acting_key(own))):
        return own.study.members.filter(pk=pk, person=None).first() or own
    return own


def from_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers or "application/json" in request.headers.get("Accept", "")


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if from_script(request):
        return HttpResponse("Your sign-in has expired.", status=401, content_type="text/plain")
    if request.method == "POST":
        return offer_to_resend(request, "civi/expired.html", status=401)
    return redirect_to_login(request.get_full_path())


def offer_to_resend(request: HttpRequest, template: str, *, status: int) -> HttpResponse:
    """A page that holds what was posted in a form of its own. A redirect would throw the person's typing away."""
    fields = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name not in ("csrfmiddlewaretoken", FORM_KEY) and "password" not in name
    ]
    return render(request, template, {"fields": fields, "came_from": _came_from(request)}, status=status)


def _came_from(request: HttpRequest) -> str:
    referer, member = request.headers.get("Referer", ""), vars(request).get("member")
    if url_has_allowed_host_and_scheme(referer, request.get_host()):
        return referer
    return member.study.get_absolute_url() if member else reverse("studies")


def _explaining_refusals(
    view: View, request: HttpRequest, who: Member | Person, kwargs: dict[str, Any]
) -> HttpResponseBase:
    try:
        return view(request, who, **kwargs)
    except Forbidden:
        raise
    except Refused as refusal:
        if from_script(request):
            return HttpResponse(str(refusal), status=409, content_type="text/plain")
        if request.method != "POST":
            return render(request, "civi/refused.html", {"refusal": refusal}, status=409)
        messages.error(request, str(refusal))
        return redirect(_came_from(request))
