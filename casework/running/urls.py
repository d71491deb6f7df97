from django.urls import path

from casework.running import views
from civi.views.catalogue import model_list

app_name = "case-runs"
urlpatterns = [
    path("case-runs/", views.run_list, name="list"),
    path("case-runs/new/", views.new_run, name="new"),
    path("case-runs/new/models/", model_list, name="models"),
    path("case-runs/new/estimate/", views.estimate_run, name="estimate"),
    path("case-runs/<int:case_run_id>/remove/", views.remove_run, name="remove"),
    path("case-runs/jobs/<int:case_job_id>/leave-out/", views.leave_model_out, name="leave-out"),
]
