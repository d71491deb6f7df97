"""The providers' models, for a form's picker."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from civi.access import study_view
from civi.clients.catalogue import catalogue_of
from civi.models import Member, Role

MILLION = 1_000_000


@study_view(Role.RESEARCHER)
def model_list(request: HttpRequest, member: Member) -> HttpResponse:
    models, problems = [], []
    for provider in settings.LLM_PROVIDERS:
        found = catalogue_of(provider)
        problems += [found.problem] if found.problem else []
        for name, info in sorted(found.models.items()):
            prices = [
                None if price is None else price * MILLION for price in (info.prompt_price, info.completion_price)
            ]
            models.append((name if provider == "default" else f"{name}@{provider}", *prices))
    return render(request, "components/model_list.html", {"models": models, "problems": problems})
