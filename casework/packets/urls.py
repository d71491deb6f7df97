from django.urls import path

from casework.packets.views import cases, downloads, releases

app_name = "cases"
urlpatterns = [
    path("cases/", cases.case_list, name="list"),
    path("cases/mark/", cases.mark, name="mark"),
    path("cases/<int:case_id>/", cases.case_detail, name="case"),
    path("cases/<int:case_id>/files/<int:file_id>/", downloads.starting_file, name="file"),
    path("cases/<int:case_id>/key/<int:key_file_id>/", downloads.key_file, name="key-file"),
    path("cases/public.zip", downloads.public_packets, name="public"),
    path("cases/packets.zip", downloads.whole_packets, name="packets"),
    path("cases/releases/", releases.release_list, name="releases"),
]
