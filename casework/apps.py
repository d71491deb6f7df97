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
    "analysis.tasks",
    "analysis.cities",
    "review",
    "authoring",
)
"""The subpackages that have a `stage` and a `urls` module."""


class CaseworkConfig(AppConfig):
    name = "casework"

    def ready(self) -> None:
        from civi import registry  # It imports models.

        for part in (*PARTS, "analysis.results", "publishing"):
            import_module(f"{self.name}.{part}.stage").register()
        registry.demo_parts.append(f"{self.name}.demo.loading")
        registry.api_routers.append(f"{self.name}._api.router")
