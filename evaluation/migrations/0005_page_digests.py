"""Page keys now keep hash routes and leave out session ids, and answers hold digests of them."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from civi.packing import unpack
from evaluation.arise import page_digests


def make_digests_again(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    answers = apps.get_model("evaluation", "Answer").objects.using(schema_editor.connection.alias)
    rows = answers.filter(trace__isnull=False).exclude(retrieved_pages=b"")
    changed = [
        answers.model(pk=pk, retrieved_pages=digests)
        for pk, stored, packed in rows.values_list("pk", "retrieved_pages", "trace__packed").iterator(200)
        if (digests := page_digests(unpack(packed)["retrieved"])) != bytes(stored)
    ]
    answers.bulk_update(changed, ["retrieved_pages"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0004_model_calls")]
    operations = [migrations.RunPython(make_digests_again, migrations.RunPython.noop)]
