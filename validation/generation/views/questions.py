"""Finding a question, and reading one beside its source."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from civi.access import study_view
from civi.models import Member, Role
from civi.parameters import chosen, page_of, search_words
from curation.diffs import compare
from curation.display import render_source
from curation.grid import cells_in_order
from curation.models import Snapshot
from validation.drift import latest_drift
from validation.generation.funnel import MARKS, replaced_by_retry
from validation.judging.blinding import verdicts_visible_to
from validation.judging.planting import faults_shown_to, kept_from
from validation.models import Form, Question, Verdict
from validation.outcomes import JUDGED_BY_AUTHOR, STANDING, STANDINGS, standing_of
from validation.quotes import lines_holding, locate, missing_quotes
from validation.revising import obstacle_to_repair, revisions_of

EDITORS = (Role.VALIDATOR, Role.RESEARCHER)


@study_view()
def question_list(request: HttpRequest, member: Member) -> HttpResponse:
    study, words = member.study, search_words(request)
    release = chosen(request, "release", study.releases.all())
    questions = (release.questions.all() if release else study.questions.filter(revised_by=None)).alias(at=STANDING)
    if not release:
        replaced = replaced_by_retry(study.questions.all())
        questions = questions.filter(replaced if request.GET.get("standing") == "replaced" else ~replaced)
    if cell := chosen(request, "cell", study.cells.all()):
        questions = questions.filter(cell=cell)
    if source := chosen(request, "source", study.pages.all()):
        questions = questions.filter(page=source)
    if (standing := request.GET.get("standing", "")) in STANDINGS:
        questions = questions.filter(at=standing)
    elif standing == "kept":
        questions = questions.filter(dropped="")
    if (origin := request.GET.get("origin", "")) in Question.Origin.values:
        questions = questions.filter(origin=origin)
    if (form := request.GET.get("form", "")) in Form.values:
        questions = questions.filter(form=form)
    if (mark := request.GET.get("mark", "")) in MARKS:
        questions = questions.filter(MARKS[mark][1])
    if words:
        questions = questions.filter(Q(stem__icontains=words) | Q(code__icontains=words))
    keys = questions.order_by("page", "code", "pk").values_list("pk", flat=True)
    page = page_of(request, keys)
    shown: dict[int, Any] = (
        Question.objects.select_related("page", "jurisdiction").annotate(standing=STANDING).in_bulk(list(page))
    )
    shown |= {pk: fault.applied_to(shown[pk]) for pk, fault in faults_shown_to(member, shown).items()}
    context = {
        "page": page,
        "rows": [(shown[pk], STANDINGS[shown[pk].standing]) for pk in page],
        "standings": STANDINGS | {"kept": "Passed the automatic checks", "replaced": "Replaced by a retry"},
        "origins": Question.Origin.choices,
        "question_forms": Form.choices,
        "marks": {name: label for name, (label, _) in MARKS.items()},
        "cells": cells_in_order(study),
        "cell": cell,
        "source": source,
        "release": release,
        "words": words,
    }
    return render(request, "generation/questions.html", context)


@study_view()
def question_detail(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    question = find_question(member, question_id)
    revisions, standing, snapshot = revisions_of(question), standing_of(question), question.snapshot
    missing = missing_quotes(question.quotes, snapshot.text) if snapshot else []
    drift = latest_drift(question) if question == revisions[-1] else None
    quotes = [(quote, quote in missing, drift and quote in drift.lost_quotes) for quote in question.quotes]
    context = source_context(snapshot, question.quotes) | {
        "question": question,
        "standing": standing,
        "standing_label": STANDINGS[standing],
        "quotes": quotes,
        "revisions": revisions,
        "latest": revisions[-1],
        "verdicts": verdicts_on(question, member),
        "judged_by_author": Question.objects.filter(JUDGED_BY_AUTHOR, pk=question.pk).exists(),
        "releases": question.releases.order_by("pk"),
        "drift": drift,
        "diff": compare(snapshot.text, drift.snapshot.text) if drift and snapshot else None,
        "quoted_lines": lines_holding(drift.lost_quotes, snapshot.text) if drift and snapshot else (),
        "may_edit": member.may(*EDITORS),
        "may_repair": member.may(*EDITORS)
        and not (obstacle_to_repair(question) or obstacle_to_own_repair(question, member)),
    }
    if fault := faults_shown_to(member, [question.pk]).get(question.pk):
        faulty = fault.applied_to(question)
        context |= {
            "question": faulty,
            "quotes": [(quote, *marks) for quote, (_, *marks) in zip(faulty.quotes, quotes, strict=True)],
            "verdicts": member.planted_verdicts.filter(question=question),
        }
    return render(request, "generation/question.html", context)


def obstacle_to_own_repair(question: Question, member: Member) -> str:
    if kept_from(member).filter(pk=question.pk).exists():
        return "This study plants faults, so you can repair a question in your queue only once it has its two verdicts."
    return ""


def find_question(member: Member, pk: int) -> Question:
    related = "page", "snapshot", "cell__country", "institution", "jurisdiction__parent__parent", "generation", "author"
    return get_object_or_404(member.study.questions.select_related(*related).defer("generation__replies"), pk=pk)


def source_context(snapshot: Snapshot | None, quotes: Sequence[str]) -> dict[str, Any]:
    html = render_source(snapshot.text, snapshot.structure, locate(quotes, snapshot.text)) if snapshot else ""
    return {"snapshot": snapshot, "source_html": html}


def verdicts_on(question: Question, member: Member) -> QuerySet[Verdict]:
    return verdicts_visible_to(member).filter(question=question).select_related("validator").order_by("seat")
