"""The bookmarklet, and confirming a page that it sent.

It opens `capture` with the page in the address's fragment. That is an ordinary visit, which no site's content security
or opener policy can stop and which carries the curator's cookies. Our own script then posts it, with the CSRF token.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from django.contrib import messages
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi.accounts import absolute_url
from civi.addresses import host_of
from civi.errors import Refused
from civi.forms import refusals
from civi.models import Member
from curation.candidates.pool import known_pages
from curation.candidates.texts import MAX_CAPTURE, add_with_copy, browser_copy
from curation.cells.bodies import is_within
from curation.display import render_source
from curation.forms import DestinationForm
from curation.models.pages import address_key
from curation.views.lookups import curators
from curation.views.texts import stored

_LAST_DESTINATION = "capture-destination"


@cache
def _script() -> str:
    source = Path(str(finders.find("js/curation-bookmarklet.js"))).read_text(encoding="utf-8")
    return " ".join(re.sub(r"(?m)^ *//.*", "", source).split())


@curators
def bookmarklet(request: HttpRequest, member: Member) -> HttpResponse:
    address = absolute_url(member.study.url("curation:capture"), request)
    call = f"void {_script().removesuffix(';')}({json.dumps(address)}, {MAX_CAPTURE})"
    return render(request, "curation/bookmarklet.html", {"bookmarklet": "javascript:" + quote(call, safe="(){}=;,:")})


@curators
def capture(request: HttpRequest, member: Member) -> HttpResponse:
    """The page that receives a bookmarklet's capture.

    Nothing is stored until the curator confirms: the page travels in the form.
    """
    if "capture" not in request.POST:
        return render(request, "curation/capture.html")
    try:
        url, copy = browser_copy(sent := request.POST.get("capture", ""))
    except Refused as refusal:
        return render(request, "curation/capture.html", {"refusal": refusal}, status=422)
    confirmed = "confirm" in request.POST
    context: dict[str, Any] = {"sent": sent, "url": url, "extracted": copy.extracted}
    if known := known_pages(member.study, [address_key(url)]).get(address_key(url)):
        # Someone else may have added it since the preview, which then promised a new page.
        if confirmed and "destination" not in request.POST:
            return stored(request, member, known, copy)
        context["known"] = known
    else:
        form = context["form"] = DestinationForm(request.POST if confirmed else None, member.study)
        if form.is_valid():
            with refusals(form):
                cell, body = form.chosen()
                page = add_with_copy(cell=cell, body=body.institution, url=url, copy=copy, by=member)
                request.session[_LAST_DESTINATION] = form.cleaned_data["destination"]
                messages.success(request, f"Added to {page.cell}.")
                return redirect(member.study.url("curation:page", page.pk))
        fitting = [key for key, (_, body) in form.destinations.items() if is_within(host_of(url), body.domains)]
        last = request.session.get(_LAST_DESTINATION)
        form.initial["destination"] = fitting[0] if len(fitting) == 1 else last if last in fitting else ""
    context["source"] = render_source(copy.extracted.text, copy.extracted.structure)
    return render(request, "curation/capture.html", context)
