"""The web app, for any WSGI server."""

import logging
import os
from typing import Any

from django.conf import settings
from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from django.db import connection
from filelock import FileLock

from civi.frozen import ensure_triggers

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "civi.settings")
application = get_wsgi_application()


def _check_triggers(**_: Any) -> None:
    """A server may start before its database does. The check is then tried at each request until it is made."""
    try:
        with FileLock(settings.DATA_DIR / "upgrade.lock"):  # Triggers are lifted on purpose while migrations run.
            ensure_triggers()
    except Exception as error:
        logging.getLogger(__name__).warning("The triggers that hold frozen rows are not checked yet: %s", error)
        request_started.connect(_check_triggers)
    else:
        request_started.disconnect(_check_triggers)


_check_triggers()
if not connection.in_atomic_block:  # The server may fork next, and a connection must not be shared.
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]
