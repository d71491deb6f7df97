"""The health check for a proxy or a monitor."""

from django.db import Error
from django.http import HttpRequest, JsonResponse

from civi.access import public
from civi.models import Study
from civi.outages import disk_problem


@public
def health(request: HttpRequest) -> JsonResponse:
    problem = disk_problem()
    try:
        Study.objects.exists()
    except Error:
        problem = problem or "the database cannot be reached"
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)
