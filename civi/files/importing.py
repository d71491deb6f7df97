"""Importing files of any registered format: all or nothing, in any order, and repeatable."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.db import transaction

from civi.audit import record
from civi.database import long_transaction
from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.contents import Contents, is_named
from civi.files.importers import around_storing, on_stored
from civi.files.problems import Problems, listed
from civi.models import Member, Study
from civi.strata import parse_level
from civi.studies import find_or_create_study, turn_on_benchmarks
from civi.text import clean


def import_files(
    *, paths: Sequence[Path], by: Member | None = None, leave_out: Collection[str] = (), **options: Any
) -> Batch:
    """Read and import files, as `civi import` does. `options` are those of `import_contents`."""
    contents = Contents(paths, by=by, leave_out=leave_out)
    if unknown := [name for name in leave_out if not any(is_named(file.name, name) for file in contents.files)]:
        raise Refused(f"There is no file named {listed(unknown)} to leave out.")
    if contents.problems and any(file.holds for file in contents.files):
        raise Refused(f"{Problems(contents.problems)}\nTo import the rest without a file, give --leave-out NAME.")
    return import_contents(contents=contents, by=by, **options)


def import_contents(
    *,
    contents: Contents,
    study: Study | str | None,
    by: Member | None,
    validated: bool = False,
    dry_run: bool = False,
    country: str = "",
    level: str = "",
    models: Mapping[str, str] | None = None,
    **options: str,
) -> Batch:
    """Store what was read, in one transaction. `study` may be a new name, or None for the only study.

    `options` go to the stages, as `Batch.options`.
    """
    default_place = clean(country).strip(), parse_level(level) if level else None
    if contents.problems:
        raise Problems(contents.problems)
    if not contents.records:
        raise Refused(" ".join(["There is nothing to import.", *contents.notes[:5]]))
    steps = [
        (order, store, records)
        for importer, records in contents.records.items()
        for order, store in [(importer.order, importer.store), *importer.later]
    ]
    with long_transaction():
        studies = set(Study.objects.values_list("pk", flat=True))
        pk = (study if isinstance(study, Study) else find_or_create_study(study)).pk
        # A copy of its own, so that a grid widened and then rolled back is not left on the caller's.
        locked = Study.lock(pk)
        turn_on_benchmarks(locked, [importer.benchmark for importer in contents.records])
        batch = Batch(locked, by, validated, *default_place, models or {}, options, notes=list(contents.notes))
        with ExitStack() as comparisons:
            for comparison in around_storing:
                comparisons.enter_context(comparison(batch))
            for _, store, records in sorted(steps, key=lambda step: step[0]):
                store(batch, records)
        batch.notes += contents.ignored_columns()
        if locked.pk not in studies:
            batch.notes.insert(0, f"New study: {locked.name}.")
        for hook in on_stored:
            hook(batch)
        if batch.changes_anything:
            names = listed([file.name for file in contents.files if not file.left_out])
            if left_out := [file.name for file in contents.files if file.left_out]:
                names += f". Left out: {listed(left_out)}"
            record(batch.study, by, "files.imported", f"Imported files. {'. '.join(batch.summary())}. From {names}")
        transaction.set_rollback(dry_run)
    if isinstance(study, Study):
        study.refresh_from_db()
    return batch
