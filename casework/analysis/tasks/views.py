"""The page that makes tasks, counts them and draws the sample to review."""

import json
from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from casework.analysis.cities.stored import latest_bundles
from casework.analysis.tasks import adding, making, records, sampling
from casework.analysis.tasks.contracts import CAPABILITIES
from casework.models import Case, Key, KeyFile
from casework.packets.labels import require_keys
from casework.packets.standing import Standing, latest_with_standing, standing_of
from casework.packets.stored import packet_of
from casework.packets.views.downloads import attachment
from civi.access import study_view
from civi.blobs import read_blobs
from civi.forms import refusals
from civi.grouping import grouped
from civi.models import Member, Role, Study
from civi.stale import PageState
from civi.tables.zips import write_zip

_UNDRAWN = "The contracts that await a first reviewer"


class _MakeForm(forms.Form):
    count = forms.IntegerField(label="Tasks", min_value=1, max_value=making.MOST_TASKS, initial=making.DEFAULT_COUNT)
    seed = forms.CharField(
        max_length=100,
        initial=making.DEFAULT_SEED,
        help_text="Another adds other tasks. Whoever knows it can rebuild the keys, so give a private set a long one.",
    )


class _SampleForm(forms.Form):
    prefix = "sample"
    size = forms.IntegerField(
        label="Contracts to review", min_value=0, help_text="Each comes with all its framings. 0 reviews none."
    )
    seed = forms.CharField(label="Seed of the sample", max_length=100, initial=making.DEFAULT_SEED)


@study_view(Role.RESEARCHER)
def home(request: HttpRequest, member: Member) -> HttpResponse:
    study, posted = member.study, request.POST if request.method == "POST" else None
    is_sample = "sample-seed" in request.POST
    make, sample = _MakeForm(None if is_sample else posted), _SampleForm(posted if is_sample else None)
    state = PageState(request, lambda: {_UNDRAWN: len(sampling.undrawn_contracts(study))})
    if make.is_valid():
        with refusals(make):
            return redirect("job", study.slug, adding.start_tasks(study=study, by=member, **make.cleaned_data).pk)
    if sample.is_valid():
        with refusals(sample), state.unchanged(sample):
            messages.success(request, f"{sampling.draw_sample(study=study, by=member, **sample.cleaned_data)}.")
            return redirect("city-tasks:home", study.slug)
    events = study.events.order_by("pk")
    context = {
        "make": make,
        "sample": sample,
        "bundles": latest_bundles(study).defer("manifest"),
        "made": events.filter(action=adding.TASKS_MADE).last(),
        "drawn": events.filter(action=sampling.SAMPLE_DRAWN).last(),
        "undrawn": state.values[_UNDRAWN],
        "state": state,
    }
    return render(request, "casework/city_tasks/home.html", context | _counts(study))


def _tasks(study: Study) -> list[Case]:
    return list(latest_with_standing(study).filter(kind=Case.Kind.ANALYSIS))


def _counts(study: Study) -> dict[str, Any]:
    everything = _tasks(study)
    standings = Counter(map(standing_of, everything))
    tasks = [case for case in everything if standing_of(case) != Standing.OUTDATED]
    facts = dict(Key.objects.filter(case__study=study, case__kind=Case.Kind.ANALYSIS).values_list("case", "facts"))
    files = dict(KeyFile.objects.filter(key__case__study=study, path=records.REFERENCE).values_list("key", "blob"))
    references = map(json.loads, read_blobs(files[case.pk] for case in tasks if case.pk in files).values())
    by_capability = grouped(tasks, lambda case: str(facts.get(case.pk, {}).get("capability")))
    cities = sorted({str(facts[case.pk]["city"]) for case in tasks if "city" in facts.get(case.pk, {})})
    rows = []
    for name, capability in CAPABILITIES.items():
        cases = by_capability.get(name, [])
        by_city = Counter(str(facts[case.pk].get("city")) for case in cases)
        counts = [by_city[city] for city in cities] + [len(cases), len({case.family for case in cases})]
        rows.append((name.replace("_", " "), capability.outcome, counts))
    return {
        "summary": records.summary_of([case.family for case in tasks], references),
        "standings": [(standing, standings[standing]) for standing in Standing if standings[standing]],
        "total": len(tasks),
        "cities": cities,
        "rows": rows,
        "totals": [sum(column) for column in zip(*(counts for *_, counts in rows), strict=True)],
    }


@study_view(Role.RESEARCHER)
def download(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    tasks = [case for case in _tasks(member.study) if standing_of(case) != Standing.OUTDATED]
    require_keys(member, [case.code for case in tasks])
    whole = member.study.cases.in_bulk([case.pk for case in tasks])
    files = list(records.record_files([packet_of(whole[case.pk], with_key=True) for case in tasks]))
    return attachment(f"{slugify(member.study.slug, True)}-task-records.zip", write_zip(files), "application/zip")
