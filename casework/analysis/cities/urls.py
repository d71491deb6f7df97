from django.urls import path

from casework.analysis.cities import views

app_name = "cities"
urlpatterns = [
    path("cities/", views.city_list, name="list"),
    path("cities/uploads/<int:city_draft_id>/", views.draft_page, name="draft"),
    path("cities/uploads/<int:city_draft_id>/discard/", views.discard, name="discard"),
    path("cities/<int:city_bundle_id>/", views.bundle_page, name="bundle"),
    path("cities/<int:city_bundle_id>/bundle.zip", views.download, name="download"),
]
