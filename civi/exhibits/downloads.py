"""Exhibits as HTTP downloads: one in any of its formats, or many as an HTML report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.http import Http404, HttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header

from civi.errors import Refused
from civi.exhibits.charts import writing
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.latex import as_latex
from civi.exhibits.tables import as_csv

TABLES = {"csv": as_csv, "tex": as_latex}
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "tex": "application/x-tex; charset=utf-8", **writing.CONTENT_TYPES}


def exhibit_download(exhibit: Exhibit, format: str, *, prefix: str) -> HttpResponse:
    """The file is named `prefix-slug.format`."""
    if format not in CONTENT_TYPES:
        raise Http404
    if not exhibit.rows:
        raise Refused(exhibit.finding)
    if format in TABLES:
        content = TABLES[format](exhibit)
    elif exhibit.chart:
        captioned = exhibit.chart.captioned(" ".join([*exhibit.warnings, exhibit.basis]))
        content = writing.as_file(captioned, exhibit.finding, format)
    else:
        raise Refused(f"“{exhibit.title}” is a table without a figure. Download it as CSV or LaTeX.")
    return attachment(content, CONTENT_TYPES[format], f"{prefix}-{exhibit.slug}.{format}")


def report_download(
    sections: Mapping[str, Sequence[Exhibit]],
    methods: Sequence[tuple[str, str]],
    *,
    prefix: str,
    template: str = "exhibits/report.html",
    **context: Any,
) -> HttpResponse:
    """A self-contained HTML file. `context` needs a `title`; a `template` that extends the default adds its `intro`."""
    styles = inline_styles("civi", "exhibits")
    html = render_to_string(template, {"sections": sections, "methods": methods, "styles": styles, **context})
    return attachment(html, "text/html; charset=utf-8", f"{prefix}-report.html")


def inline_styles(*names: str) -> str:
    """The text of these style sheets, for a file that must stand alone."""
    return "".join(Path(str(finders.find(f"css/{name}.css"))).read_text(encoding="utf-8") for name in names)


def attachment(content: bytes | str, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
