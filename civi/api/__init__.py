"""The read-only HTTP API. Its routes, and django-ninja with them, are loaded by the first request for one."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

ROOT_PATH = "/api/v1/"
DOCS_PATH = f"{ROOT_PATH}docs"
URLCONF = "civi.api.urls"


def error_reply(status: int, detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=status)


def route_to_api(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. In the site's own URLconf the API would be imported by every command, and by the first page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/"):
            return respond(request)
        if request.method != "GET":
            response = error_reply(405, "The API is read-only: it answers GET alone.")
            response["Allow"] = "GET"
            return response
        vars(request)["urlconf"] = URLCONF
        return respond(request)

    return middleware
