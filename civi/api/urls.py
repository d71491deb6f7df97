"""The URLconf of requests under /api/: the routers, the token check, and errors as JSON."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import include, path
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.docs import DocsBase
from ninja.security import HttpBearer

from civi import registry
from civi.accounts import person_with_token
from civi.api import DOCS_PATH, ROOT_PATH, _studies, error_reply
from civi.errors import Refused
from civi.models import Person
from civi.outages import explain_outage


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Person | None:
        return person_with_token(token.strip())


class _LocalDocs(DocsBase):
    """The API's documentation page, from our own static files.

    django-ninja's own page loads its scripts from a CDN, unless every process imports django-ninja as an app.
    """

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        swagger = {"url": self.get_openapi_url(api, kwargs), "validatorUrl": None, "tryItOutEnabled": True}
        return render(request, "api/docs.html", {"swagger": swagger})


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        """The default holds the module's name, so moving code would rename a generated client's methods."""
        return str(operation.view_func.__name__)


def _checking_parameters(operation: Callable[..., Any]) -> Callable[..., Any]:
    """A mistyped `release` must not get the latest release's figures."""

    @wraps(operation)
    def checked(request: HttpRequest, **parameters: Any) -> Any:
        assert request.resolver_match
        known = parameters.keys() - request.resolver_match.kwargs.keys()
        if unknown := sorted(request.GET.keys() - known):
            raise HttpError(422, f"{unknown[0]}: No such parameter. This takes: {', '.join(sorted(known)) or 'none'}.")
        for name, value in parameters.items():
            if "\x00" in str(value):
                raise HttpError(422, f"{name}: It holds a null character.")
        return operation(request, **parameters)

    return checked


_api = _Api(
    title="CIVI API",
    version="1",
    description="Read-only. Make a token under [API tokens](/tokens/), and paste it under **Authorize**.",
    urls_namespace="api",
    auth=PersonalToken(),
    docs=_LocalDocs(),
)
_api.add_decorator(_checking_parameters)
_api.add_router("", _studies.router)
for _router in registry.api_routers:
    _api.add_router("", _router)


@_api.exception_handler(AuthenticationError)
def _unauthenticated(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "Send “Authorization: Bearer TOKEN”, with a token that is not revoked, of someone who is in a study."
    response = error_reply(401, detail)
    response["WWW-Authenticate"] = "Bearer"
    return response


@_api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    return error_reply(422, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors))


@_api.exception_handler(Refused)
@_api.exception_handler(PermissionDenied)
def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    return error_reply(403 if isinstance(error, PermissionDenied) else 400, str(error))


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_reply(400, "The request is malformed, or names a host that this server does not answer as.")


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_reply(404, f"There is no such route. {DOCS_PATH} lists them.")


def handler500(request: HttpRequest) -> HttpResponse:
    reason = explain_outage(sys.exception())
    return error_reply(503, reason) if reason else error_reply(500, "The server failed. Its log has the cause.")


_api.add_exception_handler(Http404, handler404)  # type: ignore[arg-type]

# With the site's routes, because results link to its pages.
urlpatterns = [path(ROOT_PATH.removeprefix("/"), _api.urls), path("", include(settings.ROOT_URLCONF))]
