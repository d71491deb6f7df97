"""The button that loads the demo."""

from functools import partial

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from civi.access import signed_in
from civi.jobs.drain import Drain
from civi.models import Person
from civi.studies import may_create_studies
from evaluation.demo.loading import load_demo


@signed_in
@require_POST
def load(request: HttpRequest, person: Person) -> HttpResponse:
    if not may_create_studies(person):
        raise PermissionDenied("Only a lead can load the demo.")
    # The built-in agents take seconds, so the newcomer's first screen already has their results.
    return redirect(load_demo(by=person, run=lambda job: Drain(job=job).run(), warn=partial(messages.warning, request)))
