"""The web app, for any WSGI server."""

import logging
import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection
from filelock import FileLock

from civi.frozen import ensure_triggers

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "civi.settings")
application = get_wsgi_application()

try:
    with FileLock(settings.DATA_DIR / "upgrade.lock"):  # Triggers are lifted on purpose while migrations run.
        ensure_triggers()
except DatabaseError as _error:
    logging.getLogger(__name__).error("The triggers that hold frozen rows could not be checked: %s", _error)
finally:
    # The server may fork next, and a connection must not be shared.
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]
