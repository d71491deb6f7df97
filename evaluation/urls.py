from django.urls import include, path

from evaluation.demo.views import load

urlpatterns = [
    path("demo/", load, name="load-demo"),
    *[
        path("studies/<str:study>/", include(f"evaluation.{part}.urls"))
        for part in ("running", "dashboards", "watching")
    ],
]
