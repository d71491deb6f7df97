"""For a proxy or a monitor."""

from django.db import Error
from django.http import HttpRequest, JsonResponse

from civi.access import public
from civi.models import Study


@public
def health(request: HttpRequest) -> JsonResponse:
    try:
        Study.objects.exists()
    except Error:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})
