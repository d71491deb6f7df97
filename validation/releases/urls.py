from django.urls import path

from validation.releases import drift_views, views

app_name = "releases"
urlpatterns = [
    path("releases/", views.release_list, name="list"),
    path("releases/<int:release_id>/", views.release_detail, name="release"),
    path("releases/<int:release_id>/counts.csv", views.release_counts, name="counts"),
    path("releases/sources/", drift_views.sources, name="sources"),
    path("releases/sources/recheck/", drift_views.recheck, name="recheck"),
    path("releases/sources/schedule/", drift_views.schedule, name="schedule"),
    path("releases/sources/confirm/<int:question_id>/", drift_views.confirm, name="confirm"),
]
