from django.urls import path

from validation.generation.views import editing, generating, overview, questions

app_name = "generation"
urlpatterns = [
    path("generation/", overview.funnel_page, name="funnel"),
    path("generation/tells/", overview.cues_page, name="tells"),
    path("generation/generate/", generating.generate, name="generate"),
    path("generation/prompt/", generating.edit_prompt, name="prompt"),
    path("generation/pages/", overview.page_list, name="pages"),
    path("generation/pages/<int:page_id>/write/", editing.write, name="write"),
    path("generation/replies/<int:generation_id>/", generating.replies, name="replies"),
    path("generation/questions/", questions.question_list, name="questions"),
    path("generation/questions/<int:question_id>/", questions.question_detail, name="question"),
    path("generation/questions/<int:question_id>/repair/", editing.repair, name="repair"),
]
