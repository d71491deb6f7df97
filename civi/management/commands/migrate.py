from typing import Any

from django.core.management.commands import migrate
from django.db import connections

from civi._schema import create_schema_if_empty


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        if not any(options[name] for name in ("app_label", "plan", "check_unapplied", "fake", "prune")):
            create_schema_if_empty(connections[options["database"]])
        super().handle(*args, **options)
