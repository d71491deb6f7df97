"""An index of the words in every reply, which the database keeps up by itself.

SQLite drops the two triggers if a later migration rebuilds the table of traces. That migration must make them again.
"""

from functools import partial

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

MAKE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE evaluation_reply_words USING fts5"
        "(reply, content='', columnsize=0, tokenize='unicode61 remove_diacritics 0')",
        "INSERT INTO evaluation_reply_words (rowid, reply) SELECT answer_id, reply FROM evaluation_trace",
        "CREATE TRIGGER reply_words_added AFTER INSERT ON evaluation_trace BEGIN "
        "INSERT INTO evaluation_reply_words (rowid, reply) VALUES (NEW.answer_id, NEW.reply); END",
        "CREATE TRIGGER reply_words_removed AFTER DELETE ON evaluation_trace BEGIN "
        "INSERT INTO evaluation_reply_words (evaluation_reply_words, rowid, reply) "
        "VALUES ('delete', OLD.answer_id, OLD.reply); END",
    ],
    "postgresql": [
        # Punctuation goes first, or an address would be one word. A longer reply might not fit, and would be refused.
        "ALTER TABLE evaluation_trace ADD reply_words tsvector GENERATED ALWAYS AS "
        "(to_tsvector('simple', regexp_replace(left(reply, 100000), '[^[:alnum:]]+', ' ', 'g'))) STORED",
        "CREATE INDEX evaluation_reply_words ON evaluation_trace USING gin (reply_words)",
    ],
}
REMOVE = {
    "sqlite": ["DROP TRIGGER reply_words_added", "DROP TRIGGER reply_words_removed", "DROP TABLE evaluation_reply_words"],
    "postgresql": ["ALTER TABLE evaluation_trace DROP reply_words"],
}


def run(statements: dict[str, list[str]], apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in statements[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0001_initial")]
    operations = [migrations.RunPython(partial(run, MAKE), partial(run, REMOVE))]
