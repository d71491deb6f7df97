"""An empty database gets its tables from the models, because replaying every migration takes many seconds."""

from django.apps import apps
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor


def create_schema_if_empty(connection: BaseDatabaseWrapper) -> None:
    """All or nothing. An app's `raw_sql_migrations` names those that make what its models cannot declare."""
    if connection.introspection.table_names():
        return
    executor = MigrationExecutor(connection)
    with connection.schema_editor() as editor:
        for app in apps.get_app_configs():
            for model in app.get_models():
                editor.create_model(model)
            for name in getattr(app, "raw_sql_migrations", ()):
                for operation in executor.loader.get_migration(app.label, name).operations:
                    operation.code(apps, editor)  # type: ignore[attr-defined]
        for label, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(label, name)
