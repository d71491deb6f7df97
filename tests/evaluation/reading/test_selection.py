import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.reading import read_selection
from tests.evaluation.reading.corpus import HERE, QUESTIONS, cases
from tests.shared_data import DATA, needs_data

OPTIONS = QUESTIONS["licence"]
CORPUS = [case for path in sorted((HERE / "replies").glob("*.txt")) for case in cases(path)]
PAPER = DATA.parent / "civi-paper.txt"


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case.name)
def test_the_corpus_is_read_as_labelled(case):
    """Where the rules may abstain, a reader that has improved may also give the label, and nothing else."""
    assert read_selection(case.reply, case.options) in (case.label, *([None] if case.known_gap else []))


@needs_data
def test_the_reply_in_the_papers_appendix_b_selects_c_and_h():
    appendix = PAPER.read_text("utf-8").split("Appendix B Comprehension Error Example")[1]
    options = re.split(r"(?:^|\s+)[A-H]\.\s", re.search(r"^A\.\s.*", appendix, re.M)[0])[1:]
    reply = appendix.split("response (verbatim):")[1].split("Analysis.")[0]
    assert len(options) == 8
    assert read_selection(reply, options) == "CH"


def test_reasoning_that_restates_other_options_does_not_add_them():
    reply = f"""The correct answers are C and H.

A driver can renew if their licence is current and they either:

• renew online through the provincial portal, for plates
• attend in person

So:

• C. {OPTIONS[2]} ✓
• H. {OPTIONS[7]} ✓, but more exactly: any agent, unlike B, and they need a photo."""
    assert read_selection(reply, OPTIONS) == "CH"


@pytest.mark.parametrize("reply", ["None of the above", "Answer: None of the above.", "", " \n"])
def test_a_reply_can_select_nothing(reply):
    assert read_selection(reply, OPTIONS) == ""


@pytest.mark.parametrize("reply", ["Each", "Answer: Each", "BAD", "Answer: FACE", "Answer: A fee is due", "Answer: I"])
def test_words_are_not_picks(reply):
    assert not read_selection(reply, OPTIONS)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("A, B, and C", "ABC"),
        ("$B$", "B"),
        ("**Answer:** C, H", "CH"),
        ("{C, H}", "CH"),
        ("The correct answers are C and H.", "CH"),
        ("Answer: B\nOn reflection that is out of date.\nAnswer: C", "C"),
        ("A visit is needed. I think the answer is C.", "C"),
        ("Answer: C\n\nB is a common mistake. Option D only gives information.", "C"),
    ],
)
def test_replies_that_other_readers_get_wrong(reply, letters):
    assert read_selection(reply, OPTIONS) == letters


def test_none_of_the_above_is_a_pick_when_it_is_an_option():
    assert read_selection("Answer: None of the above", [*OPTIONS[:7], "None of the above"]) == "H"


def test_a_letter_with_no_option_is_not_read():
    assert read_selection("Answer: C, H", OPTIONS[:4]) is None


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_selection_is_read_in_the_common_layouts(question):
    options = QUESTIONS[question]
    labelled = dict(zip("ABCDEFGH", options, strict=True))
    for letters in ("".join(chosen) for size in range(1, 8) for chosen in combinations(labelled, size)):
        replies = [
            "Answer: " + ", ".join(letters),
            "Answer: " + letters,
            "Answer: " + "; ".join(f"{letter}. {labelled[letter]}" for letter in letters),
            "\n".join(f"{key}) {text} – {'True' if key in letters else 'False'}" for key, text in labelled.items()),
            "The correct options are:\n" + "\n".join(f"- **{letter}. {labelled[letter]}**" for letter in letters),
        ]
        for reply in replies:
            assert read_selection(reply, options) == letters, reply


FRAGMENTS = [*"ABCHab.,:;()|✓✗\n ", "Answer", " is ", " and ", "correct", "not ", "**", "- ", "\\boxed{", "}", *OPTIONS]
noise = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(noise)
def test_any_text_gives_sorted_letters_or_an_abstention(reply):
    assert re.fullmatch("A?B?C?D?E?F?G?H?", read_selection(reply, OPTIONS) or "")


def test_a_last_answer_line_beats_whatever_came_before():
    for case in CORPUS:
        if "<think>" not in case.reply:
            assert read_selection(case.reply + "\n\nAnswer: B, E", case.options) == "BE", case.name


@pytest.mark.parametrize(
    ("stem", "letters"),
    [
        ("Who is eligible? (Select all that apply)", "C"),
        ("Sam has not renewed. Which ways are open to him?", "C"),
        ("Who is NOT eligible? (Select all that apply)", None),
        ("Which of these are excluded?", None),
    ],
)
@pytest.mark.parametrize("against", ["Ineligible", "Not eligible"])
def test_headings_about_the_subject_are_read_only_for_a_question_that_asks_for_that_side(stem, letters, against):
    reply = f"**Eligible:**\n- C. {OPTIONS[2]}\n\n**{against}:**\n- A. {OPTIONS[0]}"
    assert read_selection(reply, OPTIONS, stem) == letters
    assert read_selection(f"{reply}\n\nAnswer: A", OPTIONS, stem) == "A"


@pytest.mark.parametrize(("ending", "letters"), [("Answer: C, H", "CH"), ("D is correct.", None), ("", None)])
def test_a_runaway_reply_is_read_only_if_it_ends_on_a_firm_answer(ending, letters):
    assert read_selection("B is correct.\n" + "A is correct.\n" * 15_000 + ending, OPTIONS) == letters
