from importlib import import_module

from django.apps import AppConfig

PARTS: tuple[str, ...] = (
    "packets",
    "grading",
    "running",
    "office.library",
    "results",
    "files",
    "baseline",
    "review",
    "authoring",
)
"""The subpackages that have a `stage` and a `urls` module."""


class CaseworkConfig(AppConfig):
    name = "casework"

    def ready(self) -> None:
        for part in PARTS:
            import_module(f"{self.name}.{part}.stage").register()
