from django.urls import path

from casework.files import views

app_name = "case-files"
urlpatterns = [
    path("case-results/export/", views.results, name="results"),
    path("case-results/bundle.zip", views.bundle, name="bundle"),
]
