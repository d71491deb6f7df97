from django.urls import include, path

from curation.views import adding, capture, cells, correcting, domains, grid, pages, places, texts

app_name = "curation"

in_study = [
    path("curation/", grid.grid, name="grid"),
    path("curation/assignments/", grid.assignments, name="assignments"),
    path("curation/fetch/", grid.fetch_missing, name="fetch-missing"),
    path("curation/bookmarklet/", capture.bookmarklet, name="bookmarklet"),
    path("curation/capture/", capture.capture, name="capture"),
    path("curation/cells/<int:cell_id>/", cells.pool, name="cell"),
    path("curation/cells/<int:cell_id>/fetch/", cells.fetch, name="cell-fetch"),
    path("curation/cells/<int:cell_id>/move/", cells.move, name="move"),
    path("curation/cells/<int:cell_id>/bodies/", cells.bodies, name="bodies"),
    path("curation/cells/<int:cell_id>/sign-off/", cells.signing, name="sign-off"),
    path("curation/cells/<int:cell_id>/add/", adding.add, name="add"),
    path("curation/cells/<int:cell_id>/search/", adding.search, name="search"),
    path("curation/pages/<int:page_id>/", pages.workbench, name="page"),
    path("curation/pages/<int:page_id>/links/", adding.links, name="links"),
    path("curation/pages/<int:page_id>/text/", texts.snapshots, name="text"),
    path("curation/pages/<int:page_id>/correct/", correcting.correct, name="page-correct"),
    path("curation/pages/<int:page_id>/fetch/", texts.fetch, name="page-fetch"),
    path("curation/pages/<int:page_id>/remove/", pages.remove, name="page-remove"),
    path("domains/", domains.rules, name="domains"),
    path("domains/remove/", domains.remove, name="domain-remove"),
    path("domains/places/", domains.places, name="places"),
    path("domains/places/<int:place_id>/", places.place, name="place"),
]

urlpatterns = [path("studies/<str:study>/", include(in_study))]
