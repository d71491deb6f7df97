"""Pages of exhibits, and what can be taken away from them."""

from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header

from civi.access import study_view
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Role
from evaluation.dashboards.filters import filter_bar, scope_of
from evaluation.results import catalogue
from evaluation.results.catalogue import TOPICS, Topic
from evaluation.results.charts import writing
from evaluation.results.exhibit import Exhibit, full_name
from evaluation.results.exhibits.misses import released_institutions
from evaluation.results.exhibits.pairs import chosen_pair
from evaluation.results.exhibits.questions import gold_answers
from evaluation.results.latex import as_latex
from evaluation.results.methods import methods
from evaluation.results.scope import Scope
from evaluation.results.tables import as_csv

TABLES = {"csv": as_csv, "tex": as_latex}
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "tex": "application/x-tex; charset=utf-8", **writing.CONTENT_TYPES}


def _live(exhibit: Exhibit) -> tuple[Exhibit, str]:
    return exhibit, writing.as_linked_svg(exhibit.chart) if exhibit.chart else ""


def _printed(exhibit: Exhibit) -> tuple[Exhibit, str]:
    return exhibit, writing.as_svg(exhibit.chart, exhibit.finding) if exhibit.chart else ""


@study_view(Role.RESEARCHER)
def topic_page(request: HttpRequest, member: Member, topic: Topic) -> HttpResponse:
    scope = scope_of(request, member)
    context: dict[str, Any] = {"topic": topic, "scope": scope}
    if scope and scope.all_runs:
        unused = [] if topic.by_condition else ["condition"]
        context |= filter_bar(scope, without=unused + ["model"] * (topic.name == "compare"), one_condition=True)
        context |= _own_controls(topic, scope)
        context |= {
            "tabs": [(tab, scope.url(f"dashboards:{tab.name}")) for tab in TOPICS if tab.section == topic.section],
            "exhibits": [_live(catalogue.exhibit(slug, scope)) for slug in topic.exhibits],
        }
    return render(request, "dashboards/topic.html", context)


def _own_controls(topic: Topic, scope: Scope) -> dict[str, Any]:
    if topic.name == "compare":
        runs = {str(run.run.pk): full_name(run) for run in sorted(scope.all_runs, key=full_name)}
        pair = zip(("first", "second"), chosen_pair(scope), strict=False)
        return {"own_selects": [{"name": name, "choices": runs, "chosen": str(run.run.pk)} for name, run in pair]}
    if topic.name == "institutions":
        known = {pk: f"{body.name} ({body.jurisdiction.name})" for pk, body in released_institutions(scope).items()}
        chosen = scope.query.get("institution", "")
        return {"own_selects": [{"name": "institution", "choices": {"": "All"} | known, "chosen": chosen}]}
    if topic.name == "correlation":
        return {"scores": scope.query.get("scores") or "".join(f"{model}, \n" for model in scope.choices["model"])}
    return {}


def _whole_scope(request: HttpRequest, member: Member, *, in_full: bool) -> Scope:
    if scope := scope_of(request, member, in_full=in_full):
        return scope
    raise Refused("There are no results to download yet. Freeze a release and run a model on it.")


def _attachment(content: bytes | str, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})


@study_view(Role.RESEARCHER)
def download(request: HttpRequest, member: Member) -> HttpResponse:
    slug, format = request.GET.get("exhibit", "leaderboard"), request.GET.get("format", "csv")
    if slug not in catalogue.EXHIBITS or format not in CONTENT_TYPES:
        raise Http404
    exhibit = catalogue.exhibit(slug, _whole_scope(request, member, in_full=format in TABLES))
    if not exhibit.rows:
        raise Refused(exhibit.finding)
    if format in TABLES:
        content = TABLES[format](exhibit)
    elif exhibit.chart:
        content = writing.as_file(exhibit.chart.captioned(exhibit.basis), exhibit.finding, format)
    else:
        raise Refused(f"“{exhibit.title}” is a table without a figure. Download it as CSV or LaTeX.")
    return _attachment(content, CONTENT_TYPES[format], f"{member.study.slug}-{slug}.{format}")


@study_view(Role.RESEARCHER)
def report(request: HttpRequest, member: Member) -> HttpResponse:
    scope = _whole_scope(request, member, in_full=False)
    sections, with_gold = catalogue.reported(scope), request.GET.get("gold") == "yes"
    if with_gold:
        sections["Appendix"] = [catalogue.described(gold_answers(scope), "gold-answers", scope)]
        record(member.study, member, "report.gold", f"Downloaded a report of {scope.release.name} with gold answers")
    sheets = [Path(str(finders.find(f"css/{name}.css"))).read_text(encoding="utf-8") for name in ("civi", "dashboards")]
    context = {
        "study": member.study,
        "scope": scope,
        "filters": [scope.choices[name][value] for name, value in scope.filters.items()],
        "sections": {name: [_printed(exhibit) for exhibit in exhibits] for name, exhibits in sections.items()},
        "methods": methods(member.study, scope),
        "with_gold": with_gold,
        "styles": "".join(sheets),
        "now": timezone.now(),
    }
    html = render_to_string("dashboards/report.html", context)
    return _attachment(html, "text/html; charset=utf-8", f"{member.study.slug}-report.html")
