from importlib import import_module

from django.apps import AppConfig


class ValidationConfig(AppConfig):
    name = "validation"

    def ready(self) -> None:
        for part in ("generation.stage", "judging.stage", "releases.stage", "files.formats"):
            import_module(f"{self.name}.{part}").register()
        import_module("civi.registry").api_routers.append(f"{self.name}._api.router")
