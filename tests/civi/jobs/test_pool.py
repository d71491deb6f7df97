import threading
import time

from civi.jobs.pool import Pool


def test_a_burst_of_rate_limits_halves_the_pace_once_and_success_wins_it_back():
    pool = Pool(64)
    for _ in range(64):
        pool.throttle(None)
    assert pool.limit == 32
    for _ in range(1000):
        pool.recover()
    assert pool.limit == 64


def test_an_eased_pool_runs_less_at_once():
    pool, started, release = Pool(4), threading.Semaphore(0), threading.Event()
    pool.throttle(None)
    for _ in range(4):
        pool.submit(lambda: (started.release(), release.wait(10)))
    assert [started.acquire(timeout=wait) for wait in (10, 10, 0.1)] == [True, True, False]
    release.set()
    assert [started.acquire(timeout=10) for _ in range(2)] == [True, True]
    pool.close()


def test_retry_after_holds_back_all_new_calls():
    pool, started, done = Pool(2), [], threading.Event()
    asked_at = time.monotonic()
    pool.throttle(0.2)
    pool.submit(lambda: (started.append(time.monotonic()), done.set()))
    assert done.wait(10)
    assert started[0] >= asked_at + 0.2
    pool.close()
