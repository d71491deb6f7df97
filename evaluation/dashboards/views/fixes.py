"""The pages to fix, as files for a web team."""

from itertools import chain

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string

from civi.access import study_view
from civi.audit import record
from civi.errors import Refused
from civi.exhibits.downloads import attachment, inline_styles
from civi.models import Member, Role
from civi.tables.writing import CONTENT_TYPES, write_rows
from evaluation.dashboards.filters import scope_of
from evaluation.results.fixes import COLUMNS, Fixes
from evaluation.results.scope import scopes_of


@study_view(Role.RESEARCHER)
def download(request: HttpRequest, member: Member) -> HttpResponse:
    """The pages to fix, as a file.

    It has a part for each form of question. Its quotes give answers away, so the audit log records it.
    """
    study, format = member.study, request.GET.get("format", "html")
    if format not in ("html", "xlsx", "csv"):
        raise Http404
    if not (scope := scope_of(request, member)):
        raise Refused("There are no results to download yet. Freeze a release and run a model on it.")
    model = scope.filters.get("model")
    scopes = [own for own in scopes_of(scope.release, request.GET) if scope.filters.keys() <= own.filters.keys()]
    lists = [Fixes(own) for own in scopes if own.runs and own.filters.get("model") == model]
    record(study, member, "report.fixes", f"Downloaded the pages to fix for {scope.release.name}, with their quotes")
    name = f"{study.slug}-pages-to-fix.{format}"
    if format == "html":
        context = {"lists": lists, "study": study, "styles": inline_styles("civi", "exhibits", "fixes")}
        return attachment(render_to_string("dashboards/fixes_file.html", context), "text/html; charset=utf-8", name)
    rows = chain.from_iterable(fixes.rows() for fixes in lists)
    return attachment(b"".join(write_rows(COLUMNS, rows, format=format)), CONTENT_TYPES[format], name)
