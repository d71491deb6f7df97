from django.urls import include, path

from casework.apps import PARTS

urlpatterns = [path("studies/<str:study>/", include(f"casework.{part}.urls")) for part in PARTS]
