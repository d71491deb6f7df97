"""The entry link of any human baseline: the page that a paid participant arrives at, and the researcher's pages."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext_lazy

from civi import recruitment
from civi.accounts import absolute_url
from civi.errors import Refused
from civi.forms import ConsentForm, refusals
from civi.models import EntryLink, Member
from civi.models.participants import AbstractBaseline
from civi.models.recruitment import MAX_PLATFORM_ID
from civi.stale import PageState
from civi.tables.writing import CONTENT_TYPES, write_rows
from civi.translations import preferred_language
from civi.views.participant_sessions import briefing_context
from civi.views.participants import COOKIE_SECONDS, ParticipantLinks

_ID_PARAMETERS = ("PROLIFIC_PID", "participantId", "workerId", "id")
_PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}"
_ADMITTED_COOKIE = "admitted"
"""The number of this browser's session. It is no secret: the session opens only with a cookie of its own."""
_MOST_PLACES = 10_000


class _JoinForm(ConsentForm):
    platform_id = forms.RegexField(
        r"^[A-Za-z0-9][A-Za-z0-9_.@:+=-]*$",
        label=gettext_lazy("Your ID on the platform"),
        strip=True,
        max_length=MAX_PLATFORM_ID,
        error_messages=dict.fromkeys(
            ["required", "invalid", "max_length"],
            gettext_lazy("Copy your ID, such as your Prolific ID, from the platform that sent you."),
        ),
        widget=forms.TextInput(attrs={"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}),
    )


class _EntryLinkForm(forms.Form):
    places = forms.IntegerField(min_value=0, max_value=_MOST_PLACES, help_text="Set 0 to admit nobody else.")
    completion_code = forms.CharField(max_length=100, required=False, help_text="Shown to those who finish.")
    completion_url = forms.URLField(
        label="Completion address",
        max_length=500,
        required=False,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
        help_text="Those who finish are sent there. Prolific’s is https://app.prolific.com/submissions/complete?cc=CODE.",
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        in_address = parse_qs(urlsplit(data.get("completion_url", "")).query).get("cc", [""])[0]
        if in_address and data.get("completion_code") not in (None, "", in_address):
            self.add_error("completion_code", f"The completion address has another code, {in_address}.")
        return data


class _SearchForm(forms.Form):
    platform_id = forms.CharField(max_length=MAX_PLATFORM_ID, widget=forms.TextInput(attrs={"autocomplete": "off"}))


def _given_id(request: HttpRequest) -> str:
    """Nothing if the platform left its placeholder in the address. The person is then asked."""
    for name in _ID_PARAMETERS:
        with suppress(ValidationError):
            return _JoinForm.base_fields["platform_id"].clean(request.POST.get("platform_id") or request.GET.get(name))
    return ""


def join(request: HttpRequest, baseline: AbstractBaseline, links: ParticipantLinks) -> HttpResponse:
    """The entry page of paid participants. Nothing is stored, and no place is taken, until the person consents."""
    briefing, given = baseline.briefings.latest(), _given_id(request)
    translation.activate(language := preferred_language(request, briefing.languages))
    form = _JoinForm(request.POST or None, initial={"platform_id": given})
    context = briefing_context(briefing) | {"demo": baseline.study.is_demo, "is_paid": True, "form": form}
    context["query"] = urlencode({"id": given}) if given else ""
    try:
        recruitment.check_admissible(baseline, given)
        if form.is_valid():
            version = form.cleaned_data["version"]
            person, token = recruitment.admit(baseline=baseline, platform_id=given, version=version, language=language)
            response, secure = links.admit(person, token, "personal-link/"), settings.SESSION_COOKIE_SECURE
            response.set_cookie(
                _ADMITTED_COOKIE, str(person.pk), COOKIE_SECONDS, path=request.path, secure=secure, samesite="Lax"
            )
            return response
    except recruitment.NotAdmitted as refusal:
        own = request.COOKIES.get(_ADMITTED_COOKIE, "")
        context |= {"refusal": refusal, "enter_url": reverse(links.enter_route)}
        context["session_url"] = own.isascii() and own.isdecimal() and reverse(links.session_route, args=[own])
        return render(request, "participants/not_admitted.html", context, status=409)
    except Refused as refusal:
        form.add_error(None, str(refusal))
    return render(request, "participants/join.html", context)


def _settings(baseline: AbstractBaseline) -> dict[str, Any]:
    baseline.refresh_from_db(fields=["entry_link"])
    return {name: getattr(baseline.entry_link or EntryLink(), name) for name in _EntryLinkForm.base_fields}


def manage_entry_link(
    request: HttpRequest, member: Member, baseline: AbstractBaseline, join_route: str
) -> HttpResponse | dict[str, Any]:
    """Does what was posted. Gives a redirect, or the context for participants/_paid.html."""
    action, state = request.POST.get("action"), PageState(request, lambda: _settings(baseline))
    form = _EntryLinkForm(request.POST if action == "save" else None, initial=state.values)
    search = _SearchForm(request.POST if action == "find" else None)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            recruitment.set_entry_link(baseline=baseline, by=member, **form.cleaned_data)
            messages.success(request, "The entry link is saved.")
            return redirect(request.path)
    if search.is_valid():
        with refusals(search):
            return redirect(recruitment.find_participant(baseline, **search.cleaned_data))
    context = {"baseline": baseline, "form": form, "search": search, "state": state}
    if not (link := baseline.entry_link):
        return context
    rows = recruitment.payment_rows(baseline)
    return context | {
        "link": absolute_url(reverse(join_route, args=[link.slug]), request) + _PROLIFIC_QUERY,
        "taken": recruitment.places_taken(baseline),
        "finished": sum(bool(row["finished_at"]) for row in rows),
        "failed": sum(bool(row["attention_items_failed"]) for row in rows),
        "withdrawn": link.admissions.count() - len(rows),
        "payments_url": baseline.url("payments"),
    }


def payment_list(request: HttpRequest, baseline: AbstractBaseline) -> HttpResponse:
    """The only file with the platform's ids."""
    if (format := request.GET.get("format", "xlsx")) not in ("xlsx", "csv"):
        raise Http404
    content = write_rows(recruitment.PAYMENT_COLUMNS, recruitment.payment_rows(baseline), format=format)
    disposition = content_disposition_header(True, f"payments-{slugify(baseline.name)}.{format}")
    return HttpResponse(content, CONTENT_TYPES[format], headers={"Content-Disposition": disposition})
