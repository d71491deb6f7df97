from django.urls import path

from casework.authoring import views

app_name = "authoring"
urlpatterns = [
    path("case-drafts/", views.draft_list, name="drafts"),
    path("case-drafts/repair/<int:case_id>/", views.repair, name="repair"),
    path("case-drafts/<int:case_draft_id>/", views.editor, name="draft"),
    path("case-drafts/<int:case_draft_id>/change/", views.change, name="change"),
    path("case-drafts/<int:case_draft_id>/checks/", views.checks, name="checks"),
    path("case-drafts/<int:case_draft_id>/desk/", views.trial, name="try"),
]
