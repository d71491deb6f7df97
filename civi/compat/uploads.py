"""How 0.1 ran an upload's work, before uploads were jobs."""

import logging
import threading
from collections.abc import Callable

from django.db import connection

from civi.files import background


def in_the_background(work: Callable[[], None]) -> None:
    if connection.in_atomic_block:  # Another thread would not see this transaction's rows.
        return work()

    def work_and_close() -> None:
        try:
            work()
        except Exception:
            logging.getLogger(background.__name__).exception("An upload could not be read or imported")
        finally:
            connection.close()

    thread = threading.Thread(target=work_and_close, daemon=True)
    thread.start()
    return thread.join(background.PATIENCE_SECONDS)
