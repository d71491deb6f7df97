"""Which domain belongs to which jurisdiction, and the jurisdictions themselves."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.errors import Refused
from civi.forms import confirm_made_up, refusals
from civi.models import Member, Role, Study
from civi.navigation import url_if_allowed
from civi.parameters import ids_in, page_of, search_words
from civi.stale import PageState
from curation.domains.listing import ORIGINS, Listed, listed_rules
from curation.domains.matching import Rulebook, looks_like_government
from curation.domains.rulebook import rules_about
from curation.domains.rules import checked_domain, remove_rule, set_rule
from curation.forms import NameForm, RuleForm
from curation.geography import name_key, states_of
from curation.grid import made_up_countries
from curation.jurisdictions import (
    add_country,
    add_locality,
    add_state,
    cities_without_state,
    countries_of,
    is_made_up_state,
    jurisdiction_named,
    place_tree,
    set_state,
    states_in,
)
from curation.models import Jurisdiction
from curation.place_changes import usual_name

rule_keepers = study_view(Role.CURATOR, Role.RESEARCHER)


@rule_keepers
def rules(request: HttpRequest, member: Member) -> HttpResponse:
    study, words = member.study, search_words(request)
    host = ""
    with suppress(Refused):
        host = checked_domain(words)
    form = RuleForm(request.POST or None, countries_of(study), initial={"host": host})
    if form.is_valid():
        with refusals(form), transaction.atomic():
            given = form.cleaned_data
            country = form.countries.get(given["country"])
            owner = country and jurisdiction_named(country, state=given["state"], city=given["city"])
            options = {name: given[name] for name in ("host", "exact", "shared")}
            rule = set_rule(study=study, jurisdiction=owner, by=member, **options)
            messages.success(request, f"Saved the rule for {rule.host}.")
            return redirect(f"{study.url('curation:domains')}?q={rule.host}")
    origin = request.GET.get("origin", "") if request.GET.get("origin") in ORIGINS else ""
    context = {
        "form": form,
        "words": words,
        "origin": origin,
        "origins": ORIGINS.items(),
        "page": page_of(request, listed_rules(study, words=host or words, origin=origin)),
        "host": host,
        "import_url": url_if_allowed(member, "files:home"),
        "deciding": _deciding(study, host) if host else [],
        "unclassified": looks_like_government(host),
    }
    return render(request, "curation/domains.html", context)


def _deciding(study: Study, host: str) -> list[Listed]:
    owners = rules_about(study, [host])
    return [Listed(rule.host, owners[rule], rule.origin, rule.exact) for rule in Rulebook(owners).match(host)]


@rule_keepers
@require_POST
def remove(request: HttpRequest, member: Member) -> HttpResponse:
    if rule := member.study.domain_rules.filter(pk__in=ids_in([request.POST.get("rule", "")])).first():
        remove_rule(rule=rule, by=member)
        messages.success(request, f"Removed the rule for {rule.host}.")
    return redirect(member.study.url("curation:domains"))


@study_view(Role.LEAD)
def places(request: HttpRequest, member: Member) -> HttpResponse:
    study, form = member.study, NameForm(request.POST or None)
    target, is_local = ids_in([request.POST.get("place", "")]), "local" in request.POST
    place = get_object_or_404(study.jurisdictions, pk__in=target) if target else None
    if form.is_valid() and not is_local:
        confirm_made_up(form, _made_up(form.cleaned_data["name"], place))
    if form.is_valid():
        with refusals(form):
            name = form.cleaned_data["name"]
            if place is None:
                add_country(study=study, name=name, by=member)
            elif is_local:
                added = add_locality(country=place.lineage[-1], name=name, by=member)
                return redirect(study.url("curation:place", added.pk))
            elif place.parent is None:
                add_state(country=place, name=name, by=member)
            else:
                with _state_shown(request, place).unchanged():
                    set_state(city=place, state=name, by=member)
            messages.success(request, "Saved.")
            return redirect(study.url("curation:places"))
    in_use = study.jurisdictions.filter(level="local", institutions__isnull=False).distinct()
    context: dict[str, Any] = {
        "form": form,
        "asked_of": place,
        "words": (words := search_words(request)),
        "page": page_of(request, _listed_places(study, words)),
        "countries": [(country, states_in(country)) for country in countries_of(study)],
        "stateless": cities_without_state(study).select_related("parent").order_by("parent__key", "key"),
        "placed": in_use.filter(parent__level="state", parent__parent__parent=None)
        .select_related("parent__parent")
        .order_by("key"),
    }
    for name in ("stateless", "placed"):
        context[name] = [(city, _state_shown(request, city)) for city in context[name]]
    return render(request, "curation/places.html", context)


def _made_up(name: str, place: Jurisdiction | None) -> list[str]:
    if place is None:
        return made_up_countries([name])
    country = place.lineage[-1]
    is_refused = bool(place.parent and states_of(country.name))
    return [name] if is_made_up_state(country, name) and not is_refused else []


def _listed_places(study: Study, words: str) -> list[dict[str, Any]]:
    """Each place comes before those within it."""
    nodes = place_tree(study)
    found = (node for node in nodes.values() if name_key(words) in name_key(node.full_name))
    return [
        {
            "place": node,
            "level": node.lineage[-1].level_name(node.level),
            "usual": usual if node.level != "local" and name_key(usual := usual_name(node)) != node.key else "",
        }
        for node in sorted(found, key=lambda node: [(above.key, above.pk) for above in reversed(node.lineage)])
    ]


def _state_shown(request: HttpRequest, city: Jurisdiction) -> PageState:
    return PageState(request, lambda: {f"The state of {city}": city.parent})
