from django.urls import include, path

from casework.baseline.views import session

app_name = "case-session"

_in_session = [
    path("", session.resume, name="resume"),
    path("<int:position>/", session.desk, name="desk"),
    path("consent/", session.consent, name="consent"),
    path("information/", session.information, name="information"),
    path("personal-link/", session.personal_link, name="personal-link"),
    path("pause/", session.pause, name="pause"),
    path("withdraw/", session.withdraw, name="withdraw"),
]

urlpatterns = [
    path("", session.enter, name="enter"),
    path("join/<slug:entry_slug>/", session.join, name="join"),
    path("<int:participant_id>/", include(_in_session)),
]
