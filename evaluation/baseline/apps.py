from importlib import import_module

from django.apps import AppConfig


class BaselineConfig(AppConfig):
    name = "evaluation.baseline"

    def ready(self) -> None:
        import_module(f"{self.name}.stage").register()
