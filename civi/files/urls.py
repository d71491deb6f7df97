from django.urls import path

from civi.files import views

app_name = "files"
urlpatterns = [
    path("files/", views.home, name="home"),
    path("files/uploads/<slug:token>/", views.review_upload, name="upload"),
    path("files/<slug:kind>.<slug:ending>", views.download, name="download"),
]
