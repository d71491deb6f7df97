from importlib import import_module

from django.apps import AppConfig


class CurationConfig(AppConfig):
    name = "curation"

    def ready(self) -> None:
        for part in ("stage", "files.formats"):
            import_module(f"{self.name}.{part}").register()
