"""Judging a candidate beside its text."""

from typing import Any

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, push_url

from civi.access import from_script
from civi.errors import Refused
from civi.models import Member
from civi.outbox import Outdated, conflict_reply, from_outbox, wrong_member_reply
from curation.candidates.hints import hints_for
from curation.candidates.listing import FILTERS, neighbours, next_to_judge, pages_shown
from curation.candidates.opinions import VERBS, judge
from curation.candidates.pool import remove_page
from curation.display import render_source
from curation.fetching import pages_being_fetched
from curation.forms import OpinionForm
from curation.models import PAGE_CRITERIA, Opinion, Page, Snapshot
from curation.views.lookups import cell_context, chosen_filter, curators, page_for

# Each criterion's No is the key beneath its Yes.
_CRITERION_KEYS = [("1", "q"), ("2", "w"), ("3", "e"), ("4", "r")]
_REASON_KEYS = "5678"


@curators
def workbench(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    # Asked first: a fetch that ended between the two would leave the screen without its text, and not waiting for it.
    fetching = page_id in pages_being_fetched(member.study)
    page = page_for(member, page_id)
    show, query = chosen_filter(request)
    own = page.opinions.filter(curator=member).first()
    form = OpinionForm(request.POST or None, initial=model_to_dict(own) if own else {})
    if from_outbox(request):
        return _take_entry(member, page, form, show, query)
    seen, version = form.token(page), own.version if own else 0
    if form.is_valid():
        # A refusal does not tell the curator of a change, so what they saw first still stands after one.
        shown = form.data["seen"], form.data.get("version", version)
        try:
            if not (overtaken := _judge(member, page, form)):
                messages.success(request, _confirmation(page, form))
                url, is_page = _following(member, page, show)
                return redirect(url + query) if is_page else _leave(request, url + query)
            form.add_error(None, overtaken)
            page = page_for(member, page_id)
            seen, version = form.token(page), _own_version(member, page)
        except Refused as refusal:
            form.add_error(None, str(refusal))
            seen, version = (seen, version) if isinstance(refusal, Outdated) else shown
    earlier, later = neighbours(page, pages_shown(page.cell, show, member))
    context = cell_context(member, page.cell) | _evidence(member, page, form)
    context |= {"form": form, "seen": seen, "query": query, "shown": FILTERS[show], "earlier": earlier, "later": later}
    context |= {"fetching": fetching, "version": version}
    if not form.is_bound:
        return render(request, "curation/page.html", context)
    return push_url(render(request, "curation/page.html", context, status=422), False)


def _take_entry(member: Member, page: Page, form: OpinionForm, show: str, query: str) -> HttpResponse:
    """Answers the outbox: the opinion's version, and where to go next."""
    if not form.is_valid():
        raise Refused(" ".join(f"{name.capitalize()}: {errors[0]}" for name, errors in form.errors.items()))
    if form.cleaned_data["curator"] != member.pk:
        return wrong_member_reply()
    try:
        conflict = _judge(member, page, form)
    except Outdated as refusal:
        conflict = str(refusal)
    version = _own_version(member, page)
    if conflict:
        return conflict_reply(conflict, version=version)
    url, is_page = _following(member, page, show)
    return JsonResponse({"version": version, "said": _confirmation(page, form), "url": url + query, "is_page": is_page})


def _judge(member: Member, page: Page, form: OpinionForm) -> str:
    """Stores the form's opinion. If that did not decide the page, returns what to tell the curator."""
    given = form.cleaned_data
    said = {name: given[name] for name in ("seen", "choice", "reason", "note", "version", "next_version")}
    overtaken = judge(page=page, criteria={name: given[name] for name in PAGE_CRITERIA}, by=member, **said)
    return overtaken and f"{overtaken} Your opinion is saved. Send it again to make it the decision."


def _own_version(member: Member, page: Page) -> int:
    return page.opinions.filter(curator=member).values_list("version", flat=True).first() or 0


def _confirmation(page: Page, form: OpinionForm) -> str:
    return f"{VERBS[form.cleaned_data['choice']]}: {Truncator(page).chars(60)}"


def _following(member: Member, page: Page, show: str) -> tuple[str, bool]:
    """The address to go on to, and whether it is another candidate's."""
    if following := next_to_judge(page, show, member):
        return member.study.url("curation:page", following), True
    return member.study.url("curation:cell", page.cell_id), False


def _leave(request: HttpRequest, url: str) -> HttpResponse:
    """The next screen is no workbench, so it cannot be swapped into this one."""
    return HttpResponseClientRedirect(url) if from_script(request) else redirect(url)


def _evidence(member: Member, page: Page, form: OpinionForm) -> dict[str, Any]:
    hints = {hint.criterion: hint for hint in hints_for(member.study, [page])[page.pk]}
    source = Snapshot.objects.filter(pk=page.snapshot_id or 0).values_list("text", "structure").first()
    return {
        "candidate": page,
        "source": render_source(*source) if source else "",
        "criteria": [
            {"field": form[name], "hint": hints.get(name), "yes": yes, "no": no}
            for name, (yes, no) in zip(PAGE_CRITERIA, _CRITERION_KEYS, strict=True)
        ],
        "reasons": [(*choice, key) for choice, key in zip(Opinion.Reason.choices, _REASON_KEYS, strict=True)],
        "opinions": page.opinions.select_related("curator").order_by("given_at"),
        "duplicates": page.duplicates.select_related("other__cell__country").order_by("other")[:5],
        "has_questions": page.questions.exists(),
    }


@curators
@require_POST
def remove(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    page = page_for(member, page_id)
    remove_page(page=page, by=member)
    messages.success(request, f"Removed {page.url}")
    return redirect(member.study.url("curation:cell", page.cell_id))
