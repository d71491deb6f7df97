from django.urls import path

from validation.judging.views import calibration, cells, comparisons, planted, workbench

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
    path("agreement/planted/", planted.planted, name="planted"),
    path("agreement/planted/originals/", planted.originals, name="originals"),
    path("agreement/calibration/", calibration.overview, name="calibration"),
    path("agreement/calibration/add/", calibration.choose, name="calibration-add"),
    path("agreement/calibration/questions/<int:question_id>/", calibration.expected, name="expected"),
    path("judging/calibration/<int:item_id>/", calibration.judge, name="calibrate"),
]
