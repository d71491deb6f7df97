import pytest

from civi.errors import TransientFault
from evaluation.agent.extractor import extract_selection
from tests.standins.services import reply, script

OPTIONS = [f"Option {number}" for number in range(8)]


def extract(chat):
    return extract_selection(reply="I choose {the third} and last.", options=OPTIONS, model="vendor/model", chat=chat)


@pytest.mark.parametrize(
    ("output", "letters"),
    [
        ("C, H", "CH"),
        ("h,c,c\n", "CH"),
        ("**Answer:** A, B and C.", "ABC"),
        ('["C", "H"]', "CH"),
        ("<think>Not B</think>C", "C"),
        ("NONE", ""),
        ("None.", ""),
    ],
)
def test_the_extractors_letters_are_read(llm, chat, output, letters):
    llm.respond = script(reply(output))
    assert extract(chat)[0] == letters
    assert "H. Option 7" in llm.requests[0].prompt
    assert "I choose {the third} and last." in llm.requests[0].prompt


@pytest.mark.parametrize(
    "body",
    [
        *map(reply, ["I am not sure", "A bad face", "BAD", "C, Z", "NONE, C", "A-C", "?"]),
        reply("C,", finish_reason="length"),
    ],
)
def test_unusable_output_is_a_charged_fault_not_an_empty_selection(llm, chat, body):
    llm.respond = script(body)
    with pytest.raises(TransientFault, match="extractor") as caught:
        extract(chat)
    assert caught.value.cost == 0.001
