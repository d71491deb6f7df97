import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from civi.clients.local_search import LocalSearch
from civi.clients.search import Hit
from civi.errors import HaltingFault
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.agent.episode import run_episode
from evaluation.agent.prompts import Prompted, question_message, read_question
from evaluation.agent.settings import Settings

DOGS = Hit(
    "https://town.example/dogs",
    "Dog licences",
    "A dog licence costs $1,200.00 a year.\nTo apply, bring:\nproof of rabies vaccination\na recent utility bill\n"
    "The office is open on weekdays.\nParking is behind the hall.\nLate payment adds $12.",
)
FIRES = Hit("https://town.example/fires", "Fire permits", "A fire permit costs $20 a year.")
FEE = Prompted("Northam", "What does a dog licence cost?", ("$12", "$20", "$120", "$200", "$1200", "$5", "$2", "$1"))
PAPERS = Prompted(
    "Northam",
    "What must you bring to apply for a dog licence?",
    (
        "Passport",
        "A utility bill",
        "Photograph",
        "Proof of vaccination against rabies",
        "Lease",
        "Collar",
        "Deed",
        "Tag",
    ),
)


def run(name, question, condition="agentic", pages=(DOGS, FIRES)):
    return run_episode(
        question=question,
        condition=condition,
        model=name,
        settings=Settings(),
        chat=BUILTIN_AGENTS[f"builtin/{name}"],
        search=LocalSearch(pages),
        source=DOGS.text,
        progress={},
        before_call=lambda: None,
        spend=lambda cost: None,
    )


@pytest.mark.parametrize(("question", "letters"), [(FEE, "E"), (PAPERS, "B, D")])
def test_the_searcher_picks_what_the_page_says_and_cites_it(question, letters):
    episode = run("searcher", question)
    assert episode.reply.endswith(f"<{DOGS.url}>.\n\nAnswer: {letters}")
    assert (episode.searched, episode.cost) == (True, 0.0)


def test_the_searcher_guesses_without_a_citation_when_it_finds_nothing():
    episode = run("searcher", FEE, pages=[])
    assert episode.searched
    assert episode.reply == run("guesser", FEE).reply
    assert "http" not in episode.reply


def test_the_cautious_agent_searches_only_without_a_clear_guess_and_the_guesser_never():
    assert [run("cautious", question).searched for question in (FEE, PAPERS)] == [True, False]
    assert [run("guesser", question).searched for question in (FEE, PAPERS)] == [False, False]


@pytest.mark.parametrize("name", ["guesser", "searcher", "cautious"])
def test_every_agent_reads_the_context_it_is_given(name):
    right = [run(name, FEE, condition).reply.endswith("Answer: E") for condition in ("closed-book", "rag", "injection")]
    assert right == [False, True, True]


def test_a_builtin_agent_refuses_other_work():
    with pytest.raises(HaltingFault, match="language model"):
        BUILTIN_AGENTS["builtin/guesser"].complete({"messages": [{"role": "user", "content": "Write questions."}]})


PIECES = ["\n", "\n\nOptions:\n", "\n\nQuestion: ", "Jurisdiction: ", "<page>\n", "\n</page>", "URL: ", "A. ", "5", "é"]
awkward = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(stem=awkward, text=awkward, options=st.lists(awkward, min_size=8, max_size=8), url=st.sampled_from(["", "u"]))
def test_text_that_looks_like_the_prompt_stays_text(stem, text, options, url):
    message = question_message(Prompted("Northam", stem, tuple(options)), Settings(), [Hit(url, "", text)])
    question, pages = read_question(message["content"])
    assert (question.stem, len(question.options), [page.url for page in pages]) == (stem, 8, [url])
    assert "Answer: " in BUILTIN_AGENTS["builtin/searcher"].complete({"messages": [message]}).text
