"""Page keys now keep hash routes and leave out session ids."""

import hashlib
from collections import defaultdict
from itertools import permutations
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F

from civi.addresses import page_key, with_hash_route


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _rekey(pages: Any, duplicates: Any, study: int) -> None:
    """Pages that turn out to be one all stay, with their work, and are marked as duplicates are after a redirect."""
    rows = list(pages.only("url", "key", "final_key", "status").annotate(final_url=F("snapshot__final_url")))
    changed, taken, same = [], set(), defaultdict(list)
    for page in sorted(rows, key=lambda page: (page.status != "selected", page.status == "rejected", page.pk)):
        key = _hashed(page_key(page.url))
        reached = _hashed(page_key(with_hash_route(page.final_url or page.url, page.url)))
        own = _hashed(f"duplicate {page.pk}") if key in taken else key
        taken.add(key)
        same[reached].append(page.pk)
        if (page.key, page.final_key) != (keys := (own, "" if reached == own else reached)):
            page.key, page.final_key = keys
            changed.append(page)
    if not changed:
        return
    # A page's new key may be another's old one.
    pages.bulk_update([pages.model(pk=page.pk, key=f"moving {page.pk}") for page in changed], ["key"], batch_size=200)
    pages.bulk_update(changed, ["key", "final_key"], batch_size=200)
    duplicates.filter(study=study, similarity=None).delete()
    pairs = {pair for ids in same.values() for other in sorted(ids)[1:] for pair in permutations((min(ids), other))}
    pairs |= {pair for ids in same.values() for pair in permutations(ids[:6], 2)}
    duplicates.bulk_create(
        [duplicates.model(study_id=study, page_id=one, other_id=other) for one, other in sorted(pairs)],
        update_conflicts=True,
        update_fields=["similarity"],
        unique_fields=["page", "other"],
    )


def make_keys_again(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database = schema_editor.connection.alias
    pages, duplicates = (apps.get_model("curation", name).objects.using(database) for name in ("Page", "Duplicate"))
    for study in set(pages.values_list("study", flat=True)):
        _rekey(pages.filter(study=study), duplicates, study)


class Migration(migrations.Migration):
    dependencies = [("curation", "0003_duplicates")]
    operations = [migrations.RunPython(make_keys_again, migrations.RunPython.noop)]
