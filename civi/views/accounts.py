"""Signing in, and the pages behind one-time links."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi import accounts
from civi.access import public, signed_in
from civi.errors import Refused
from civi.forms import AccountForm, PasswordForm, SignInForm, refusals
from civi.models import Link, Person

sign_in = public(
    LoginView.as_view(
        template_name="civi/sign_in.html",
        authentication_form=SignInForm,
        extra_context={"has_accounts": Person.objects.exists},
    )
)
sign_out = public(LogoutView.as_view())


@public
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    link = accounts.open_links().filter(token_hash=accounts.hash_token(token)).first()
    if link is None:
        return render(request, "civi/link_spent.html", status=410)
    if link.purpose == Link.Purpose.INVITATION and isinstance(request.user, Person):
        return _join(request, link, request.user)
    resetting = link.purpose == Link.Purpose.RESET
    form = (PasswordForm if resetting else AccountForm)(request.POST or None)
    if form.is_valid():
        with refusals(form):
            person = (accounts.reset_password if resetting else accounts.register)(link=link, **form.cleaned_data)
            login(request, person, backend="django.contrib.auth.backends.ModelBackend")
            return redirect(link.study or "studies")
    return render(request, "civi/link.html", {"link": link, "form": form})


def _join(request: HttpRequest, link: Link, person: Person) -> HttpResponse:
    if request.method == "POST":
        try:
            accounts.accept_invitation(link=link, person=person)
            return redirect(link.study or "studies")
        except Refused as refusal:
            messages.error(request, str(refusal))
    return render(request, "civi/link.html", {"link": link})


@signed_in
def change_password(request: HttpRequest, person: Person) -> HttpResponse:
    form = PasswordChangeForm(person, request.POST or None)
    form.fields["new_password1"].help_text = "At least 10 characters."
    if form.is_valid():
        accounts.set_password(person=person, password=form.cleaned_data["new_password1"])
        update_session_auth_hash(request, person)
        messages.success(request, "Your password is changed.")
        return redirect("studies")
    return render(request, "civi/password.html", {"form": form})
