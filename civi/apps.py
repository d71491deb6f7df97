from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from civi import frozen


class CiviConfig(AppConfig):
    name = "civi"

    def ready(self) -> None:
        pre_migrate.connect(frozen.drop_triggers, sender=self)
        post_migrate.connect(frozen.create_triggers, sender=self)
        import_module("civi.files.stage").register()
        import_module("civi.publishing.stage").register()
        import_module("civi.registry").on_tick.append(import_module("civi.alerts").check_alerts)
