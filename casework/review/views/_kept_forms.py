"""The server's side of static/js/kept-form.js."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.http.response import HttpResponseBase

from civi.outbox import from_outbox

_View = Callable[..., HttpResponseBase]


def takes_kept_form(view: _View) -> _View:
    """Tells the script where the view redirects to. Without a `url` the form has errors, and is posted to show them."""

    @wraps(view)
    def wrapped(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, *args, **kwargs)
        if request.method == "POST" and from_outbox(request):
            return JsonResponse({"url": response.get("Location")})
        return response

    return wrapped
