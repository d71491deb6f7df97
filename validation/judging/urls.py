from django.urls import path

from validation.judging.views import cells, comparisons, workbench

app_name = "judging"
urlpatterns = [
    path("judging/", cells.overview, name="queue"),
    path("judging/next/", cells.resume, name="resume"),
    path("judging/cells/<int:cell_id>/", cells.cell, name="cell"),
    path("judging/questions/<int:question_id>/", workbench.workbench, name="question"),
    path("judging/validators/<int:member_id>/replace/", cells.replace_validator, name="replace"),
    path("agreement/", comparisons.agreement_page, name="agreement"),
    path("agreement/figures.csv", comparisons.agreement_file, name="agreement-file"),
    path("agreement/disagreements/", comparisons.disagreements, name="disagreements"),
]
