"""Telling workers that there is work. A lost message costs seconds: every worker also looks for itself."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from celery import Celery

log = logging.getLogger(__name__)

DRAIN_TASK = "civi.drain"


@cache
def celery_app() -> "Celery":
    from celery import Celery

    app = Celery("civi", broker=settings.BROKER_URL or "memory://localhost/", fixups=[], set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"polling_interval": 0.05},
    )
    return app


def wake_workers() -> None:
    from kombu.exceptions import KombuError

    app = celery_app()
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            app.send_task(DRAIN_TASK, connection=broker, expires=60)
    except (KombuError, OSError) as error:
        log.warning("The broker cannot be reached (%s). The work goes on without it.", error)
