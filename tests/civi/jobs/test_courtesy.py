import threading

from civi.jobs import courtesy


def test_background_work_waits_for_a_request_and_no_longer(monkeypatch):
    monkeypatch.setattr(courtesy, "LONGEST_WAIT", 60)
    background = threading.Thread(target=courtesy.give_way)

    def view(request):
        background.start()
        background.join(0.05)
        return background.is_alive()

    assert courtesy.count_requests(view)(None)
    background.join(10)
    assert not background.is_alive()


def test_an_endless_request_cannot_stop_background_work():
    background = threading.Thread(target=courtesy.give_way)

    def view(request):
        background.start()
        background.join(10)
        return background.is_alive()

    assert not courtesy.count_requests(view)(None)
