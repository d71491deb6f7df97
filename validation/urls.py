from django.urls import include, path

urlpatterns = [
    path("studies/<str:study>/", include(f"validation.{part}.urls")) for part in ("generation", "judging", "releases")
]
