from django.urls import path

from casework.results.catalogue import TOPICS
from casework.results.views import attempts, scopes, topics

app_name = "case-results"
urlpatterns = [
    *(
        path(f"case-results/{f'{topic.name}/' if at else ''}", topics.topic_page, {"topic": topic}, name=topic.name)
        for at, topic in enumerate(TOPICS)
    ),
    path("case-results/download/", topics.download, name="download"),
    path("case-results/report/", topics.report, name="report"),
    path("case-results/runs/<int:case_run_id>/hide/", topics.hide_run, name="hide-run"),
    path("case-results/scopes/", scopes.scope_list, name="scopes"),
    path("case-results/scopes/<int:scope_id>/remove/", scopes.remove, name="scope-remove"),
    path("case-results/attempts/", attempts.attempt_list, name="attempts"),
    path("case-results/attempts/<int:attempt_id>/", attempts.replay, name="attempt"),
    path("case-results/attempts/<int:attempt_id>/save/", attempts.save_replay, name="save-replay"),
]
