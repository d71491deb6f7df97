from django.urls import URLPattern, URLResolver, include, path

from evaluation.baseline.views import findings, managing, paid, people, session, setup

app_name = "baseline"

of_a_baseline = [
    path("", people.participants, name="participants"),
    path("progress/", people.progress, name="progress"),
    path("take/", people.take_demo, name="take-demo"),
    path("paid/", paid.paid, name="paid"),
    path("paid/payments/", paid.payments, name="payments"),
    path("subset/", setup.subset, name="subset"),
    path("briefing/", setup.briefing, name="briefing"),
    path("preview/", setup.preview, name="preview"),
    path("preview/<slug:step>/", setup.preview, name="preview-step"),
    path("settings/", managing.baseline_settings, name="settings"),
    path("close/", setup.close, name="close"),
    path("results/", findings.results, name="results"),
    path("questions/", findings.questions, name="questions"),
    path("questions/<int:question_id>/send-back/", findings.send_to_validation, name="send-back"),
]

in_study: list[URLPattern | URLResolver] = [
    path("", setup.baseline_list, name="list"),
    path("new/", setup.new_baseline, name="new"),
    path("participants/<int:participant_id>/", people.participant, name="participant"),
    path("<int:baseline_id>/", include(of_a_baseline)),
]

in_session = [
    path("", session.resume, name="resume"),
    path("<int:position>/", session.question, name="session-question"),
    path("consent/", session.consent, name="session-consent"),
    path("practice/", session.practice, name="session-practice"),
    path("review/", session.review, name="session-review"),
    path("information/", session.information, name="session-information"),
    path("personal-link/", session.personal_link, name="session-personal-link"),
    path("pause/", session.pause, name="session-pause"),
    path("withdraw/", session.withdraw, name="session-withdraw"),
]

urlpatterns = [
    path("take-part/", session.enter, name="enter"),
    path("take-part/join/<slug:entry_slug>/", session.join, name="join"),
    path("take-part/<int:participant_id>/", include(in_session)),
    path("studies/<str:study>/baselines/", include(in_study)),
]
