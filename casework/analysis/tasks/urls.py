from django.urls import path

from casework.analysis.tasks import views

app_name = "city-tasks"
urlpatterns = [
    path("cases/tasks/", views.home, name="home"),
    path("cases/tasks/records.zip", views.download, name="records"),
]
