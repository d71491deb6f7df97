from importlib import import_module

from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "evaluation"
    raw_sql_migrations = ("0002_reply_index",)

    def ready(self) -> None:
        stages = ("running.stage", "dashboards.stage", "watching.stage", "publishing.stage")
        for part in (*stages, "files.formats", "files.bundle.verifying"):
            import_module(f"{self.name}.{part}").register()
        import_module("civi.registry").api_routers.append(f"{self.name}._api.router")
