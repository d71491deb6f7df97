"""The foundation's routes, then each stage's own."""

from django.conf import settings
from django.urls import include, path

from civi.views import accounts, health, jobs, members, outages, studies, tokens

in_study = [
    path("", studies.home, name="home"),
    path("settings/", studies.study_settings, name="settings"),
    path("audit/", studies.audit_log, name="audit"),
    path("alerts/<int:alert_id>/dismiss/", studies.dismiss_alert, name="alert-dismiss"),
    path("view-as/", studies.view_demo_as, name="view-as"),
    path("members/", members.member_list, name="members"),
    path("members/<int:pk>/", members.member_detail, name="member"),
    path("members/<int:pk>/reset/", members.make_reset_link, name="member-reset"),
    path("members/invitations/<int:pk>/revoke/", members.revoke_invitation, name="invitation-revoke"),
    path("jobs/", jobs.job_list, name="jobs"),
    path("jobs/<int:pk>/", jobs.job_detail, name="job"),
    path("jobs/<int:pk>/bar/", jobs.job_bar, name="job-bar"),
    path("jobs/<int:pk>/steer/", jobs.steer_job, name="job-steer"),
]

handler500 = outages.server_error
urlpatterns = [
    path("", studies.study_list, name="studies"),
    path("health/", health.health, name="health"),
    path("new-study/", studies.new_study, name="new-study"),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("password/", accounts.change_password, name="password"),
    path("tokens/", tokens.token_list, name="tokens"),
    path("tokens/revoke/", tokens.revoke_token, name="token-revoke"),
    path("link/<slug:token>/", accounts.follow_link, name="link"),
    path("studies/<str:study>/", include(in_study)),
    path("studies/<str:study>/", include("civi.files.urls")),
    path("studies/<str:study>/", include("civi.publishing.urls")),
    *[path("", include(f"{app}.urls")) for app in settings.STAGE_APPS],
]
