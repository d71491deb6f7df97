from civi.members import add_member
from evaluation.demo.loading import _create_study
from tests.factories import client_for
from tests.validation.judging.steps import post, queue_of
from validation.judging.queue import shares_of


def test_a_lead_finishes_the_demo_as_each_validator(lead):
    demo = _create_study()
    client = client_for(add_member(study=demo, person=lead.person, roles=["lead"]))
    first, second = (demo.members.get(name=f"Demo validator {letter}") for letter in "AB")
    waiting = [share.cell for share in shares_of(first) if share.left]
    assert [(cell.country.name, cell.level) for cell in waiting] == [("Tessmark", "local")] * 2
    assert [share.cell for share in shares_of(second) if share.left] == waiting[1:]
    assert client.get(demo.url("judging:resume")).status_code == 403

    for validator, cells in ((first, waiting), (second, waiting[1:])):
        client.post(demo.url("view-as"), {"member": validator.pk})
        assert f"Judge {7 * len(cells)} questions" in client.get(demo.url("home")).text
        for question in queue_of(validator):
            if question.cell in cells:
                assert post(client, validator, question).status_code == 200
        assert f"Hand in {len(cells)} cell" in client.get(demo.url("home")).text
        for cell in cells:
            client.post(demo.url("judging:cell", cell.pk))
    assert "84 of 84" in client.get(demo.url("home")).text
