"""Transactions that may last minutes."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from civi.models import Job, Task


@contextmanager
def long_transaction() -> Iterator[None]:
    """A transaction for bulk writes. It may compute or wait for minutes at a time, and costs no task its lease."""
    began, is_outermost = timezone.now(), not connection.in_atomic_block
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = '5min'")
                connection.cursor().execute("SET LOCAL lock_timeout = '10min'")
            yield
    finally:
        held = timezone.now() - began
        # Nobody could renew a lease while this held SQLite's write lock.
        if connection.vendor == "sqlite" and is_outermost and held.total_seconds() > 1:
            running = Job.objects.filter(state=Job.State.RUNNING)
            leased = Task.objects.filter(job__in=running, state=Task.State.PENDING, available_at__gt=began)
            leased.exclude(lease="").update(available_at=F("available_at") + held)
            running.filter(held_until__gt=began).update(held_until=F("held_until") + held)


@contextmanager
def read_snapshot() -> Iterator[None]:
    """A transaction that reads one state of the database, for as long as it takes, and keeps nobody from writing."""
    if connection.in_atomic_block:
        yield
        return
    connection.ensure_connection()
    usual = getattr(connection, "transaction_mode", None)
    connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield
    finally:
        connection.transaction_mode = usual  # type: ignore[attr-defined]
