from django.urls import path

from evaluation.dashboards.views import answers, decisions, explorer, fixes, topics
from evaluation.results.catalogue import TOPICS, Topic


def _address(topic: Topic) -> str:
    """A section's first topic has the section's own address, which the navigation finds the others by."""
    first = next(other for other in TOPICS if other.section == topic.section)
    return f"{topic.section.lower()}/" + ("" if topic is first else f"{topic.name}/")


app_name = "dashboards"
urlpatterns = [
    *[path(_address(topic), topics.topic_page, {"topic": topic}, name=topic.name) for topic in TOPICS],
    path("results/download/", topics.download, name="download"),
    path("results/report/", topics.report, name="report"),
    path("diagnosis/institutions/download/", fixes.download, name="pages-to-fix"),
    path("results/citations/rule/", decisions.add_rule, name="add-rule"),
    path("results/runs/<int:run_id>/hide/", decisions.hide_run, name="hide-run"),
    path("answers/", explorer.explorer, name="explorer"),
    path("answers/<int:answer_id>/", answers.answer_page, name="answer"),
    path("answers/questions/<int:question_id>/", answers.question_page, name="question"),
    path("answers/questions/<int:question_id>/send-back/", decisions.send_question_back, name="send-back"),
]
