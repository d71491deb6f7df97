from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connections

from civi.commands import CiviCommand
from civi.errors import Refused
from civi.jobs.worker import behave_as_a_service, running_worker


class Command(CiviCommand):
    help = "Do background work, for the team set-up."

    def handle(self, **options: Any) -> None:
        if not settings.BROKER_URL:
            raise Refused("Set CELERY_BROKER_URL first. Without a broker, `civi serve` does the work itself.")
        connections.close_all()
        behave_as_a_service()
        with suppress(KeyboardInterrupt), running_worker() as consumer:
            self.stderr.write("Waiting for work.")
            consumer.join()
            raise Refused("The worker stopped. Check CELERY_BROKER_URL and the log above.")
