import threading

from civi.jobs import priority


def test_background_work_waits_for_a_request_and_no_longer(monkeypatch):
    monkeypatch.setattr(priority, "LONGEST_WAIT", 60)
    background = threading.Thread(target=priority.wait_for_requests)

    def view(request):
        background.start()
        background.join(0.05)
        return background.is_alive()

    assert priority.count_requests(view)(None)
    background.join(10)
    assert not background.is_alive()


def test_an_endless_request_cannot_stop_background_work():
    background = threading.Thread(target=priority.wait_for_requests)

    def view(request):
        background.start()
        background.join(10)
        return background.is_alive()

    assert not priority.count_requests(view)(None)
