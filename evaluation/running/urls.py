from django.urls import path

from civi.views.catalogue import model_list
from evaluation.running.views import audit, judge_audit, runs, starting

app_name = "running"
urlpatterns = [
    path("runs/", runs.run_list, name="runs"),
    path("runs/<int:run_id>/", runs.run_detail, name="run"),
    path("runs/<int:run_id>/rescore/", runs.rescore_run, name="rescore"),
    path("runs/<int:run_id>/remove/", runs.remove_run, name="remove"),
    path("runs/jobs/<int:job_id>/leave-out/", runs.leave_model_out, name="leave-out"),
    path("runs/jobs/<int:job_id>/extractor/", runs.change_extractor, name="change-extractor"),
    path("runs/jobs/<int:job_id>/judge/", runs.change_judge, name="change-judge"),
    path("runs/new/", starting.new_run, name="new"),
    path("runs/new/models/", model_list, name="models"),
    path("runs/new/estimate/", starting.estimate_run, name="estimate"),
    path("runs/new/test-keys/", starting.test_keys, name="test-keys"),
    path("runs/diagnose/", starting.new_diagnosis, name="diagnose"),
    path("runs/audit/", audit.audit_home, name="audit"),
    path("runs/audit/<int:answer_id>/", audit.audit_reply, name="audit-reply"),
    path("runs/judge/", judge_audit.judge_home, name="judge"),
    path("runs/judge/<int:audit_id>/<int:position>/", judge_audit.judge_sample, name="judge-sample"),
]
