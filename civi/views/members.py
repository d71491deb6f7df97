"""A study's team: roles, invitations and password-reset links."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi import accounts
from civi.access import study_view
from civi.forms import InvitationForm, RolesForm, refusals
from civi.members import set_roles
from civi.models import Member, Role
from civi.stale import PageState


@study_view(Role.LEAD)
def member_list(request: HttpRequest, member: Member) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    new_link = None
    if form.is_valid():
        with refusals(form):
            new_link = accounts.absolute_url(accounts.invite(by=member, **form.cleaned_data), request)
            form = InvitationForm()
    context = {
        "form": form,
        "new_link": new_link,
        "members": member.study.members.select_related("person").order_by("name"),
        "invitations": accounts.open_links().filter(study=member.study).order_by("-pk"),
    }
    return render(request, "civi/members.html", context)


@study_view(Role.LEAD)
def member_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    other = get_object_or_404(member.study.members, pk=pk)
    state = _roles_shown(request, other)
    form = RolesForm(request.POST or None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            other.refresh_from_db()
            set_roles(member=other, roles=form.cleaned_data["roles"], by=member)
            messages.success(request, f"Saved the roles of {other.name}.")
            if not other.roles and accounts.open_links().filter(study=member.study).exists():
                messages.warning(request, f"Revoke any open invitation that {other.name} may have seen.")
            if other == member and not other.is_lead:
                return redirect("studies")
            return redirect(member.study.url("members"))
    return render(request, "civi/member.html", {"other": other, "form": form, "state": state})


def _roles_shown(request: HttpRequest, other: Member) -> PageState:
    return PageState(request, lambda: {"roles": Member.objects.get(pk=other.pk).roles})


@study_view(Role.LEAD)
@require_POST
def make_reset_link(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    other = get_object_or_404(member.study.members.exclude(person=None), pk=pk)
    assert other.person is not None
    new_link = accounts.absolute_url(accounts.reset_link(person=other.person, by=member), request)
    state = _roles_shown(request, other)
    context = {"other": other, "form": RolesForm(initial=state.values), "state": state, "new_link": new_link}
    return render(request, "civi/member.html", context)


@study_view(Role.LEAD)
@require_POST
def revoke_invitation(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    accounts.revoke_invitation(link=get_object_or_404(member.study.invitations, pk=pk), by=member)
    messages.success(request, "The invitation is revoked.")
    return redirect(member.study.url("members"))
