"""The funnel, the set's answer cues, and how far each page has got."""

from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from civi.access import study_view
from civi.jobs.progress import with_progress
from civi.models import Member
from civi.parameters import chosen, page_of, search_words
from curation.grid import cells_in_order
from validation.counts import count_table
from validation.downloads import csv_download
from validation.generation._truncation import truncation_warning
from validation.generation.cues import find_cues
from validation.generation.funnel import (
    MARKS,
    fruitless_pages,
    funnel,
    mark_counts,
    pages_without_questions,
    replaced_by_retry,
    selected_pages,
)
from validation.generation.generating import GenerateQuestions
from validation.models import Form, Generation, Question
from validation.outcomes import FLAGGED, current_questions


@study_view()
def funnel_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    steps = funnel(study.questions.all())
    if "csv" in request.GET:
        rows = [[step.label, *step.by_origin.values(), step.total] for step in steps]
        return csv_download("funnel", ["step", *Question.Origin.values, "total"], rows)
    written, accepted = steps[0], steps[-1]
    waiting, generations = pages_without_questions(study), Generation.objects.filter(snapshot__page__study=study)
    jobs = study.jobs.filter(kind=GenerateQuestions.kind).under_way()
    context = {
        "steps": steps,
        "replaced": study.questions.filter(replaced_by_retry(study.questions.all())).count(),
        "written": written,
        "accepted": accepted,
        "origins": [origin for origin in Question.Origin if written.by_origin[origin]],
        "marks": [(name, MARKS[name][0], count) for name, count in mark_counts(current_questions(study)).items()],
        "table": count_table(study, current_questions(study)),
        "selected": selected_pages(study).count(),
        "waiting": waiting.count(),
        "without_text": waiting.filter(snapshot=None).count(),
        "fruitless": fruitless_pages(study).count(),
        "truncation_warning": truncation_warning(study),
        "calls": generations.aggregate(
            made=Sum("attempts"),
            unreadable=Sum("unparsed"),
            spent=Sum("cost"),
            unpriced=Count("pk", filter=Q(cost=None)),
        ),
        "jobs": with_progress(jobs.order_by("-pk")[:3]) if member.may_research else [],
    }
    return render(request, "generation/funnel.html", context)


@study_view()
def cues_page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    release = chosen(request, "release", study.releases.all())
    questions = release.questions.all() if release else current_questions(study).exclude(FLAGGED)
    found = find_cues(questions.filter(form=Form.CHOICE).order_by("pk").values_list("options", "answer"))
    if "csv" in request.GET:
        rows = [
            [cue.name, rate.label, rate.count, rate.n, rate.share, *(rate.interval or (None, None))]
            for cue in found
            for rate in cue.rates
        ]
        return csv_download("tells", ["tell", "value", "questions", "n", "share", "low", "high"], rows)
    context = {"cues": found, "release": release, "releases": study.releases.order_by("-pk")}
    return render(request, "generation/cues.html", context)


@study_view()
def page_list(request: HttpRequest, member: Member) -> HttpResponse:
    study, words = member.study, search_words(request)
    only_waiting = request.GET.get("show") == "waiting"
    pages = pages_without_questions(study) if only_waiting else selected_pages(study)
    if cell := chosen(request, "cell", study.cells.all()):
        pages = pages.filter(cell=cell)
    if words:
        pages = pages.filter(Q(title__icontains=words) | Q(url__icontains=words))
    page = page_of(request, pages.select_related("cell__country").order_by("cell", "pk"))
    shown = [source.pk for source in page]
    latest = Question.objects.filter(page__in=shown, revised_by=None)
    kept = dict(latest.filter(dropped="").values_list("page").annotate(Count("pk")))
    dropped = dict(latest.exclude(dropped="").values_list("page").annotate(Count("pk")))
    tried = dict(Generation.objects.filter(snapshot__page__in=shown).order_by("pk").values_list("snapshot__page", "pk"))
    context = {
        "page": page,
        "rows": [(source, kept.get(source.pk, 0), dropped.get(source.pk, 0), tried.get(source.pk)) for source in page],
        "cells": cells_in_order(study),
        "cell": cell,
        "words": words,
        "only_waiting": only_waiting,
    }
    return render(request, "generation/pages.html", context)
