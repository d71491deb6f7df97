"""The job engine, driven by its names in 0.1."""

import queue

from civi.jobs.courtesy import give_way
from civi.jobs.lane import Flight, Lane

from civi.jobs.attempt import Errand, on_database_thread
from civi.models import Job
from tests.civi.jobs.scripted import scripted, start  # noqa: F401


def test_a_lane_runs_a_job_to_its_end(study, scripted):  # noqa: F811
    scripted.work = lambda item, attempt: attempt.spend(1) or on_database_thread(lambda: "reply")
    inbox = queue.SimpleQueue()
    lane = Lane(start(study, 1), "token", inbox.put, give_way)
    lane.pool.rush(rushing=False)
    lane.take_off()
    errand = inbox.get(timeout=10)
    assert isinstance(errand, Errand)
    lane.keep_alive()
    assert Job.objects.get().spent == 1
    errand.reply.set_result(errand.action())
    flight = inbox.get(timeout=10)
    assert isinstance(flight, Flight)
    assert list(lane.flights.values()) == [flight]
    lane.land(flights=[Flight(lane=flight.lane, task=flight.task, attempt=flight.attempt, result=flight.result)])
    lane.settle()
    assert (lane.over, scripted.saved, Job.objects.get().state) == (True, ["reply"], "finished")
    lane.close()
