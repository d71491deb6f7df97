from django.urls import path

from civi.publishing import views

app_name = "publishing"
urlpatterns = [
    path("settings/credits/", views.credits, name="credits"),
    path("publish/", views.home, name="home"),
    path("publish/split/", views.split, name="split"),
    path("publish/hub/", views.hub_folder, name="hub"),
    path("publish/site/", views.site, name="site"),
]
