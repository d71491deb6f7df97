from django.urls import include, path

from casework.baseline.views import people, setup

app_name = "case-baseline"

_of_a_baseline = [
    path("", people.participants, name="participants"),
    path("take/", people.take_demo, name="take-demo"),
    path("paid/", people.paid, name="paid"),
    path("paid/payments/", people.payments, name="payments"),
    path("results/", people.results, name="results"),
    path("briefing/", setup.briefing, name="briefing"),
    path("preview/", setup.preview, name="preview"),
    path("preview/<slug:step>/", setup.preview, name="preview-step"),
    path("settings/", setup.baseline_settings, name="settings"),
    path("close/", setup.close, name="close"),
]

urlpatterns = [
    path("case-baselines/", setup.baseline_list, name="list"),
    path("case-baselines/<int:case_baseline_id>/", include(_of_a_baseline)),
    path("case-baselines/participants/<int:case_participant_id>/", people.participant, name="participant"),
    path("case-baselines/work/<int:participant_draft_id>/", people.work, name="work"),
]
