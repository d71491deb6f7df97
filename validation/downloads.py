"""The small tables on the screens, as files."""

from collections.abc import Iterable, Sequence

from django.http import HttpResponse

from civi.tables.writing import CONTENT_TYPES, write_rows


def csv_download(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    content = write_rows(columns, (dict(zip(columns, row, strict=True)) for row in rows), format="csv")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return HttpResponse(content, content_type=CONTENT_TYPES["csv"], headers=headers)
