from django.urls import path

from casework.office.library import views

app_name = "library"
urlpatterns = [path("cases/library/", views.build, name="build")]
