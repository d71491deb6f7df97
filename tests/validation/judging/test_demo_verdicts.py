from civi.members import add_member
from evaluation.demo.loading import _create_study
from tests.factories import client_for
from tests.validation.judging.steps import post, queue_of
from validation.judging.queue import progress_of, shares_of


def test_a_lead_finishes_the_demo_as_its_first_validator(lead):
    demo = _create_study()
    client = client_for(add_member(study=demo, person=lead.person, roles=["lead"]))
    first, second = (demo.members.get(name=f"Demo validator {letter}") for letter in "AB")
    waiting = [share.cell for share in shares_of(first) if share.left]
    assert [(cell.country.name, cell.level) for cell in waiting] == [("Tessmark", "local")] * 2
    assert progress_of(second)[:3] == (84, 84, 84)
    assert client.get(demo.url("judging:resume")).status_code == 403

    client.post(demo.url("view-as"), {"member": first.pk})
    assert "Judge 14 questions" in client.get(demo.url("home")).text
    for question in queue_of(first):
        if question.cell in waiting:
            assert post(client, first, question).status_code == 200
    assert "Hand in 2 cells" in client.get(demo.url("home")).text
    for cell in waiting:
        client.post(demo.url("judging:cell", cell.pk))
    assert "84 of 84" in client.get(demo.url("home")).text
