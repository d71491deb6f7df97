from django.urls import path

from casework.grading import views

app_name = "grading"
urlpatterns = [
    path("grading/", views.home, name="home"),
    path("grading/regrade/", views.regrade, name="regrade"),
    path("grading/submissions/<int:submission_id>/", views.grade_history, name="history"),
]
