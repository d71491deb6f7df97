"""Pages of exhibits, and what can be taken away from them."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from civi.access import study_view
from civi.audit import record
from civi.errors import Refused
from civi.exhibits.downloads import TABLES, exhibit_download
from civi.models import Member, Role
from evaluation.dashboards.filters import filter_bar, scope_of
from evaluation.results import catalogue
from evaluation.results.catalogue import TOPICS, Topic
from evaluation.results.comparing import run_name
from evaluation.results.exhibits.misses import released_institutions
from evaluation.results.exhibits.pairs import chosen_pair, comparable_runs
from evaluation.results.fixes import Fixes
from evaluation.results.report import html_report
from evaluation.results.scope import Scope
from evaluation.running.tallies import release_query

_ACROSS_RELEASES = ("compare", "over-time")
_CHOSEN_WITH_RUNS = ["model", "form"]
_PAGES_SHOWN = 20
_SIDES = ("first", "second")


@study_view(Role.RESEARCHER)
def topic_page(request: HttpRequest, member: Member, topic: Topic) -> HttpResponse:
    scope = scope_of(request, member)
    context: dict[str, Any] = {"topic": topic, "scope": scope, "release_query": scope and release_query(scope.release)}
    if scope and (scope.all_runs or (topic.name in _ACROSS_RELEASES and comparable_runs(member.study).exists())):
        unused = [] if topic.by_condition else ["condition"]
        unused += ["release"] * (topic.name in _ACROSS_RELEASES)
        context |= filter_bar(scope, without=unused + _CHOSEN_WITH_RUNS * (topic.name == "compare"), one_condition=True)
        context |= _own_controls(topic, scope)
        context |= {
            "tabs": [(tab, scope.url(f"dashboards:{tab.name}")) for tab in TOPICS if tab.section == topic.section],
            "download_url": member.study.url("dashboards:download"),
            "exhibits": catalogue.exhibits_of(topic, scope),
        }
    return render(request, "dashboards/topic.html", context)


def _own_controls(topic: Topic, scope: Scope) -> dict[str, Any]:
    if topic.name == "compare":
        runs = {str(run.pk): run_name(run) for run in comparable_runs(scope.study)}
        pair = [str(run.run.pk) for run in chosen_pair(scope)] or [scope.query.get(name, "") for name in _SIDES]
        sides = zip(_SIDES, pair, strict=False)
        return {"own_selects": [{"name": name, "choices": runs, "chosen": pk} for name, pk in sides]}
    if topic.name == "institutions":
        known = {pk: f"{body.name} ({body.jurisdiction.name})" for pk, body in released_institutions(scope).items()}
        chosen = scope.query.get("institution", "")
        select = {"name": "institution", "choices": {"": "All"} | known, "chosen": chosen}
        return {"own_selects": [select], "fixes": Fixes(scope, most=_PAGES_SHOWN)}
    if topic.name == "correlation":
        return {"scores": scope.query.get("scores") or "".join(f"{model}, \n" for model in scope.choices["model"])}
    return {}


def _whole_scope(request: HttpRequest, member: Member, *, in_full: bool) -> Scope:
    if scope := scope_of(request, member, in_full=in_full):
        return scope
    raise Refused("There are no results to download yet. Freeze a release and run a model on it.")


@study_view(Role.RESEARCHER)
def download(request: HttpRequest, member: Member) -> HttpResponse:
    slug, format = request.GET.get("exhibit", "leaderboard"), request.GET.get("format", "csv")
    if slug not in catalogue.EXHIBITS:
        raise Http404
    exhibit = catalogue.exhibit(slug, _whole_scope(request, member, in_full=format in TABLES))
    return exhibit_download(exhibit, format, prefix=member.study.slug)


@study_view(Role.RESEARCHER)
def report(request: HttpRequest, member: Member) -> HttpResponse:
    scope = _whole_scope(request, member, in_full=False)
    if with_gold := request.GET.get("gold") == "yes":
        record(member.study, member, "report.gold", f"Downloaded a report of {scope.release.name} with gold answers")
    return html_report([scope], with_gold=with_gold)
