"""The list of answers behind any number."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from civi.access import study_view
from civi.exhibits.phrases import listed
from civi.models import Member, Role
from evaluation.dashboards.filters import filter_bar, scope_of
from evaluation.measures.facts import RunFacts
from evaluation.models import Answer, Grade, Judgement, Trace
from evaluation.results.exhibits.wording import MODE_LABELS
from evaluation.results.reply_search import Phrase
from evaluation.results.selection import MARKS, Selection
from validation.models import Form

PER_PAGE = 40
_ONLY_FOR = dict.fromkeys(["incomplete", "wrong_claim", "declined"], Form.OPEN)
_ONLY_FOR |= dict.fromkeys(["no_selection", "unread"], Form.CHOICE)


@study_view(Role.RESEARCHER)
def explorer(request: HttpRequest, member: Member) -> HttpResponse:
    scope = scope_of(request, member)
    if not (scope and scope.all_runs + scope.hidden_runs):
        return render(request, "dashboards/explorer.html", {"scope": scope})
    selection = Selection(scope, request.GET)
    places, runs = selection.places()
    page = Paginator(range(len(places)), PER_PAGE).get_page(request.GET.get("page"))
    context = filter_bar(scope) | {
        "scope": scope,
        "selection": selection,
        "own_selects": [_mark_select(name, chosen, scope.form) for name, chosen in selection.marks.items()],
        "carried": [(name, value) for name, _, _ in selection.narrowings for value in request.GET.getlist(name)],
        "narrowings": [(label, _without(request, name)) for name, label, _ in selection.narrowings],
        "page": page,
        "judges": scope.judges_of(selection.runs),
        "rows": _rows(member, selection.phrase, [(selection.runs[runs[at]], int(places[at])) for at in page]),
    }
    return render(request, "dashboards/explorer.html", context)


def _mark_select(name: str, chosen: list[str], form: str) -> dict[str, Any]:
    """A link may ask for several marks at once. They then show as one more choice."""
    choices = ({} if name == "outcome" else {"": "Any"}) | MARKS[name]
    choices = {mark: label for mark, label in choices.items() if _ONLY_FOR.get(mark, form) == form}
    if form == Form.OPEN and "wrong" in choices:
        choices["wrong"] = "Not right"
    if len(chosen) > 1:
        choices[",".join(chosen)] = listed(MARKS[name][mark] for mark in chosen)
    return {"name": name, "choices": choices, "chosen": ",".join(chosen)}


def _without(request: HttpRequest, name: str) -> str:
    query = request.GET.copy()
    for unwanted in (name, "page"):
        query.pop(unwanted, None)
    return f"?{query.urlencode()}"


def _rows(member: Member, phrase: Phrase | None, shown: list[tuple[RunFacts, int]]) -> list[dict[str, Any]]:
    ids = [(int(run.questions.ids[at]), int(run.answers.ids[at]) if run["scored"][at] else 0) for run, at in shown]
    questions = member.study.questions.select_related("cell__country").defer("options", "quotes")
    asked = questions.in_bulk({question for question, _ in ids})
    answers = Answer.objects.only("letters", "grade", "correct", "cut_off").in_bulk({answer for _, answer in ids})
    replies = dict(Trace.objects.filter(answer__in=answers).values_list("answer", "reply")) if phrase else {}
    wrong = [pk for pk, answer in answers.items() if answer.grade == Grade.WRONG]
    judged = Judgement.objects.filter(answer__in=wrong, model=F("answer__run__judge"))
    claims = dict(judged.values_list("answer", "wrong_claim"))
    return [
        {
            "claim": claims.get(answer),
            "run": run,
            "question": asked[question],
            "answer": answers.get(answer),
            "passage": phrase and phrase.first_in(replies[answer]),
            "mode": next((label for mode, label in MODE_LABELS.items() if run[mode][at]), ""),
        }
        for (run, at), (question, answer) in zip(shown, ids, strict=True)
    ]
