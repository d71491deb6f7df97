"""Making and revoking one's own API tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from civi import accounts
from civi.access import signed_in
from civi.api import DOCS_PATH, ROOT_PATH
from civi.forms import refusals
from civi.models import Person
from civi.parameters import ids_in


class _TokenForm(forms.Form):
    name = forms.CharField(max_length=120, help_text="Where you will use it, such as “Laptop notebook”.")


@signed_in
def token_list(request: HttpRequest, person: Person) -> HttpResponse:
    form, new_token = _TokenForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        with refusals(form):
            new_token = accounts.create_token(person=person, name=form.cleaned_data["name"])
            form = _TokenForm()
    context = {
        "form": form,
        "new_token": new_token,
        "tokens": person.api_tokens.order_by("-pk"),
        "api_url": accounts.absolute_url(ROOT_PATH, request),
        "docs_url": DOCS_PATH,
    }
    return render(request, "civi/tokens.html", context)


@signed_in
@require_POST
def revoke_token(request: HttpRequest, person: Person) -> HttpResponse:
    if token := person.api_tokens.filter(pk__in=ids_in(request.POST.getlist("token"))).first():
        accounts.revoke_token(token=token)
        messages.success(request, f"Revoked “{token.name}”.")
    else:
        messages.info(request, "You no longer have that token.")
    return redirect("tokens")
