"""A lead's schedule, and the alerts that have been raised."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role, Study
from civi.parameters import page_of
from civi.stale import PageState
from evaluation.models import Run, Watch
from evaluation.watching.scheduling import check_watch, repeatable_runs, save_watch
from validation.models import RecheckSchedule
from validation.releases.rechecking import INTERVALS


class _ScheduleForm(forms.Form):
    every_days = forms.TypedChoiceField(label="Re-check the sources", choices=list(INTERVALS.items()), coerce=int)
    run = forms.ChoiceField(
        label="Each time, repeat this run",
        required=False,
        help_text="With the same set-up, on the latest release, and with the date as its label.",
    )
    max_cost = forms.FloatField(
        label="Spending cap for each time, in dollars",
        min_value=0,
        required=False,
        help_text="The cap cannot see the calls of a system that does not report their cost.",
    )
    diagnose = forms.BooleanField(label="Diagnose its failures, under the same cap", required=False)
    drop_points = forms.FloatField(
        label="Alert on a drop of more than, in percentage points",
        min_value=0,
        max_value=100,
        help_text="Every labelled run, scheduled or not, is compared with its system’s previous run.",
    )
    start_now = forms.BooleanField(label="Start the next one now", required=False)

    def __init__(self, data: Any, runs: list[Run], **options: Any) -> None:
        super().__init__(data, **options)
        self.runs = {str(run.pk): run for run in runs}
        names = [(pk, _name(run)) for pk, run in self.runs.items()]
        self.fields["run"].choices = [("", "None"), *names]  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("run") and "max_cost" in self.cleaned_data and not self.cleaned_data["max_cost"]:
            self.add_error("max_cost", "A run that nobody watches needs a cap above 0.")
        return self.cleaned_data


def _name(run: Run) -> str:
    return f"{run.title_with_engine} (release {run.release.name})"


def _watch_of(study: Study) -> Watch:
    return Watch.objects.filter(study=study).select_related("run", "job").first() or Watch(study=study)


@study_view(Role.LEAD)
def schedule(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    timing = RecheckSchedule.objects.filter(study=study)

    def stored() -> dict[str, Any]:
        watch = _watch_of(study)
        return {
            "every_days": timing.values_list("every_days", flat=True).first() or 0,
            "run": watch.run_id,
            "max_cost": f"{watch.max_cost:.12g}" if watch.max_cost else "",
            "diagnose": watch.diagnose,
            "drop_points": f"{watch.drop_points:.12g}",
        }

    state, watch = PageState(request, stored), _watch_of(study)
    runs = [watch.run] if watch.run else []
    form = _ScheduleForm(request.POST or None, runs + repeatable_runs(study), initial=state.values)
    if form.is_valid():
        given = form.cleaned_data
        wanted = Watch(study=study, run=form.runs.get(given["run"]), max_cost=given["max_cost"] or 0)
        wanted.diagnose, wanted.drop_points = given["diagnose"], given["drop_points"]
        with refusals(form):
            check_watch(wanted)
            with state.unchanged(form):
                save_watch(watch=wanted, every_days=given["every_days"], start_now=given["start_now"], by=member)
            messages.success(request, "Schedule saved.")
            return redirect(study.url("watching:schedule"))
    context = {
        "form": form,
        "state": state,
        "watch": watch,
        "schedule": timing.first(),
        "has_webhook": bool(settings.WEBHOOK_URL),
        "page": page_of(request, study.alerts.order_by("-pk"), 20),
    }
    return render(request, "watching/schedule.html", context)
