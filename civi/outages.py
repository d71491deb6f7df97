"""Recognising a full disk, and a database that is locked or down."""

import errno
import shutil
import tempfile
import time

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError
from django.utils.translation.trans_null import gettext_noop  # The usual one needs the settings to be loaded.

_DISK_FULL = gettext_noop("The disk is full, so nothing can be saved. Whoever runs the server must free some space.")
_DISK_FAULT = gettext_noop(
    "The disk could not be read or written, and may be full. Whoever runs the server must look at it."
)
DATABASE_BUSY = gettext_noop("The database is busy with other work, such as a large import. Try again in a minute.")
_DOWN = gettext_noop("The database cannot be reached. Try again in a minute.")

_LEAST_FREE_BYTES = 20 * 2**20
_FAULT_REPORTED_SECONDS = 60

_disk_failed_at = -float("inf")


def explain_outage(error: BaseException | None) -> str:
    """What to tell a person, or "" if `error` is not a fault of the machine. A disk fault is noted for `/health/`."""
    global _disk_failed_at
    cause = error and error.__cause__
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    is_full = code in ("SQLITE_FULL", "53100") or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_full or code.startswith("SQLITE_IOERR"):
        _disk_failed_at = time.monotonic()
        return _DISK_FULL if is_full or _has_no_space() else _DISK_FAULT
    if code.startswith("SQLITE_BUSY") or code in ("55P03", "40P01"):
        return DATABASE_BUSY
    is_lost = not code or code.startswith(("08", "25P03", "53", "57P", "SQLITE_CANTOPEN"))
    return _DOWN if is_lost and isinstance(error, OperationalError | InterfaceError | InternalError) else ""


def _has_no_space() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free < _LEAST_FREE_BYTES


def disk_problem() -> str:
    """What is wrong with the disk, if anything, for `/health/`.

    A failed write is all that shows of a quota, or of PostgreSQL's disk on another machine.
    """
    if _has_no_space() or shutil.disk_usage(tempfile.gettempdir()).free < _LEAST_FREE_BYTES:
        return "the disk is full"
    has_failed = time.monotonic() - _disk_failed_at < _FAULT_REPORTED_SECONDS
    return "a write failed in the last minute: the disk is full or faulty" if has_failed else ""
