from django.urls import path

from evaluation.watching import views

app_name = "watching"
urlpatterns = [path("schedule/", views.schedule, name="schedule")]
