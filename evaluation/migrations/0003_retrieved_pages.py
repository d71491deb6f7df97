from itertools import islice

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from civi.packing import unpack
from evaluation.arise import page_digests


def fill_from_traces(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database = schema_editor.connection.alias
    Answer, Trace = apps.get_model("evaluation", "Answer"), apps.get_model("evaluation", "Trace")
    traces = Trace.objects.using(database).values_list("answer", "packed").iterator(200)
    answers = (Answer(pk=pk, retrieved_pages=page_digests(unpack(packed)["retrieved"])) for pk, packed in traces)
    while batch := list(islice(answers, 200)):
        Answer.objects.using(database).bulk_update(batch, ["retrieved_pages"])


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0002_reply_index")]
    operations = [
        migrations.AddField(
            model_name="answer",
            name="retrieved_pages",
            field=models.BinaryField(default=bytes, help_text="`page_digests` of what its trace retrieved."),
        ),
        migrations.RunPython(fill_from_traces, migrations.RunPython.noop),
    ]
