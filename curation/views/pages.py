"""Judging a candidate beside its text."""

from typing import Any

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, push_url

from civi.access import from_script
from civi.forms import refusals
from civi.models import Member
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
    seen = form.token(page)
    if form.is_valid():
        # A refusal does not tell the curator of a change, so what they saw first still stands after one.
        seen = form.data["seen"]
        with refusals(form):
            given = form.cleaned_data
            criteria = {name: given[name] for name in PAGE_CRITERIA}
            said = {name: given[name] for name in ("seen", "choice", "reason", "note")}
            if not (overtaken := judge(page=page, criteria=criteria, by=member, **said)):
                messages.success(request, f"{VERBS[given['choice']]}: {Truncator(page).chars(60)}")
                if following := next_to_judge(page, show, member):
                    return redirect(member.study.url("curation:page", following) + query)
                return _leave(request, member.study.url("curation:cell", page.cell_id) + query)
            form.add_error(None, f"{overtaken} Your opinion is saved. Send it again to make it the decision.")
            page = page_for(member, page_id)
            seen = form.token(page)
    earlier, later = neighbours(page, pages_shown(page.cell, show, member))
    context = cell_context(member, page.cell) | _evidence(member, page, form)
    context |= {"form": form, "seen": seen, "query": query, "shown": FILTERS[show], "earlier": earlier, "later": later}
    context["fetching"] = fetching
    if not form.is_bound:
        return render(request, "curation/page.html", context)
    return push_url(render(request, "curation/page.html", context, status=422), False)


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
