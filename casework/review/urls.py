from django.urls import path

from casework.review.views import cases, checks, reviewing

app_name = "case-review"
urlpatterns = [
    path("case-review/", cases.queue, name="queue"),
    path("case-review/agreement/", cases.agreement, name="agreement"),
    path("case-review/cases/<int:case_id>/", cases.case_reviews, name="case"),
    path("case-review/cases/<int:case_id>/start/", reviewing.start, name="start"),
    path("case-review/reviews/<int:review_id>/", reviewing.own_review, name="review"),
    path("case-review/reviews/<int:review_id>/desk/", reviewing.desk, name="desk"),
    path("case-review/reviews/<int:review_id>/free/", reviewing.free, name="free"),
    path("case-review/checks/", checks.check_list, name="checks"),
    path("case-review/checks/next/", checks.start, name="next-check"),
    path("case-review/checks/<int:check_review_id>/", checks.own_review, name="check"),
    path("case-review/checks/<int:check_review_id>/free/", checks.free, name="free-check"),
    path("case-review/checks/dispute/<int:submission_id>/", checks.dispute, name="dispute"),
]
