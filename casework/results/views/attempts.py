"""The list of attempts, and an attempt's replay."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from casework.models import CaseAttempt
from casework.packets.labels import require_keys
from casework.results.attempts import list_attempts, reasons
from casework.results.figures import STATUSES, in_words
from casework.results.opening import LIMITS
from casework.results.publishing import saved_replay, why_not_publishable
from casework.results.replay import Replay
from casework.results.selection import run_name
from casework.results.views.choosing import controls, selection_of
from civi.access import study_view
from civi.models import Member, Role
from civi.parameters import ids_in, page_of


@study_view(Role.RESEARCHER)
def attempt_list(request: HttpRequest, member: Member) -> HttpResponse:
    selection = selection_of(request, member.study)
    context: dict[str, Any] = controls(selection) | {"tab": "attempts"}
    if selection:
        listing, names = list_attempts(selection, request.GET), {run: run_name(run) for run in selection.all_runs}
        if listing.private:
            require_keys(member, list(selection.cases))
        page = page_of(request, listing.rows)
        choices = {
            "run": {
                str(run.pk): names[run] + " (hidden)" * run.hidden for run in selection.runs + selection.hidden_runs
            },
            "status": {status: in_words(status) for status in STATUSES},
        }
        conditions, own = list(listing.conditions), {"page", "release", "kind", "scope"}
        for name, labels in choices.items():
            if len(chosen := request.GET.getlist(name)) > 1:
                conditions.append(" or ".join(labels[value] for value in chosen if value in labels))
            else:
                own.add(name)
                context["selects"].append({"name": name, "choices": {"": "Any"} | labels, "chosen": "".join(chosen)})
        context |= {
            "page": page,
            "rows": [
                (names[run], selection.cases[one.code], one, selection.attempt_url(one), reason)
                for (run, one), reason in zip(page, reasons([one for _, one in page]), strict=True)
            ],
            "conditions": conditions,
            "carried": [(name, value) for name, values in request.GET.lists() if name not in own for value in values],
        }
    return render(request, "casework/results/attempts.html", context)


def _attempt(member: Member, attempt_id: int) -> CaseAttempt:
    attempts = CaseAttempt.objects.select_related("run__release", "case__study")
    attempt = get_object_or_404(attempts, case__study=member.study, pk=attempt_id)
    require_keys(member, [attempt.case.code])
    return attempt


@study_view(Role.RESEARCHER)
def replay(request: HttpRequest, member: Member, attempt_id: int) -> HttpResponse:
    """`?step=` counts from 1. Without it, this is the last step."""
    attempt = _attempt(member, attempt_id)
    played = Replay(attempt)
    number, first_file = (ids_in([request.GET.get(name, "")]) for name in ("step", "file"))
    if number and not 1 <= number[0] <= len(played.frames):
        raise Http404
    query = urlencode({"release": attempt.run.release.name, "kind": attempt.run.kind, "run": attempt.run_id})
    context = played.shown(played.frames[number[0] - 1 if number else -1], *first_file) | {
        "replay": played,
        "name": run_name(attempt.run),
        "limits": LIMITS,
        "not_publishable": why_not_publishable(attempt),
        "list_url": f"{member.study.url('case-results:attempts')}?{query}",
    }
    return render(request, "casework/results/replay.html", context)


@study_view(Role.RESEARCHER)
def save_replay(request: HttpRequest, member: Member, attempt_id: int) -> HttpResponse:
    attempt = _attempt(member, attempt_id)
    steps = ids_in(request.GET.getlist("step"))
    name = slugify(f"replay {attempt.case.code} {attempt.run.model.replace('/', ' ')}", allow_unicode=True)
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.html")}
    return HttpResponse(saved_replay(attempt=attempt, steps=set(steps), by=member), headers=headers)
