"""One rate limit over all workers."""

import time
from functools import partial

from django.db import transaction

from civi.jobs.attempt import on_database_thread, stop_if_asked
from civi.models import Pace


def wait_turn(service: str, per_second: float) -> None:
    if per_second > 0:
        turn = on_database_thread(partial(_reserve, service, 1 / per_second))
        time.sleep(max(0, turn - time.time()))
        stop_if_asked()


@transaction.atomic
def _reserve(service: str, gap: float) -> float:
    pace, _ = Pace.objects.select_for_update().get_or_create(service=service)
    turn = max(pace.next_turn, time.time())
    pace.next_turn = turn + gap
    pace.save(update_fields=["next_turn"])
    return turn
