from django.urls import include, path

from casework.apps import PARTS

urlpatterns = [path("studies/<str:study>/", include(f"casework.{part}.urls")) for part in PARTS]
urlpatterns.append(path("take-part/cases/", include("casework.baseline.session_urls")))
