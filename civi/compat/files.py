"""Import and export as in 0.1, when they knew about releases and uploads were not jobs."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db import connection

from civi.compat.jobs import SameAsItsBase
from civi.files import background, batches, exporters
from civi.models import Member, Role, Study
from civi.strata import Level
from civi.tables import ROW_FORMATS

release = property(
    lambda batch: batch.options.get("release", ""), lambda batch, name: batch.options.update(release=name)
)


class Batch(batches.Batch, metaclass=SameAsItsBase):
    release = release

    def __init__(
        self,
        study: Study,
        by: Member | None,
        validated: bool,
        country: str,
        level: Level | None,
        models: Mapping[str, str],
        release: str,
        tally: Counter[tuple[str, str]] | None = None,
        notes: list[str] | None = None,
    ) -> None:
        tally, notes = Counter() if tally is None else tally, [] if notes is None else notes
        super().__init__(study, by, validated, country, level, models, {"release": release}, tally, notes)


class Exporter(exporters.Exporter, metaclass=SameAsItsBase):
    def __init__(
        self,
        kind: str,
        label: str,
        roles: tuple[Role, ...],
        columns: Sequence[str] = (),
        rows: Callable[..., exporters.Rows] = lambda study, release, member: (),
        detail: str = "",
        order: int = 50,
        needs_release: bool = False,
        formats: tuple[str, ...] = ROW_FORMATS,
        table_columns: Sequence[str] = (),
        write: Any = None,
    ) -> None:
        super().__init__(kind, label, roles, columns, rows, detail, order, needs_release, formats, table_columns, write)


class Export(exporters.Export, metaclass=SameAsItsBase):
    release: Any

    def __init__(
        self,
        exporter: exporters.Exporter,
        study: Study,
        release: Any,
        by: Member | None,
        format: str,
        page_text: bool = False,
        count: int = 0,
    ) -> None:
        super().__init__(exporter, study, release, by, format, page_text, count)


def in_the_background(work: Callable[[], None]) -> None:
    if connection.in_atomic_block:  # Another thread would not see this transaction's rows.
        return work()

    def work_and_close() -> None:
        try:
            work()
        except Exception:
            logging.getLogger(background.__name__).exception("An upload could not be read or imported")
        finally:
            connection.close()

    thread = threading.Thread(target=work_and_close, daemon=True)
    thread.start()
    return thread.join(background.PATIENCE_SECONDS)
