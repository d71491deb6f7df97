"""Every word that a model is shown, and the way back from those words for the built-in agents.

The wording is the same in all conditions and never says whether to search: that choice is a measured result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from civi.clients.search import Hit
from civi.languages import primary_language
from civi.text import normalise_space
from evaluation.agent._phrasing import PHRASINGS
from evaluation.agent.settings import Settings

# Raise this with any change of wording, so that answers to different prompts are never pooled.
PROMPT_VERSION = "1"

# Not "web_search": OpenRouter has a tool of its own by that name.
TOOL_NAME = "search_web"
SEARCH_TOOL = {
    "type": "function",
    "function": {
        "name": TOOL_NAME,
        "description": "Searches the web. Returns the address, title and opening text of each page found.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "What to search for."}},
            "required": ["query"],
        },
    },
}
FETCH_NAME = "fetch_page"
FETCH_TOOL = {
    "type": "function",
    "function": {
        "name": FETCH_NAME,
        "description": "Fetches one web page or PDF, and returns its text.",
        "parameters": {
            "type": "object",
            "properties": {"url": {"type": "string", "description": "The page's whole address."}},
            "required": ["url"],
        },
    },
}

NOT_FETCHED = "This page was not fetched: no more pages are available."
BAD_ADDRESS = 'Error: the arguments must be a JSON object with a non-empty string "url".'
UNKNOWN_OF_TWO_TOOLS = f"Error: there is no such tool. The tools are {TOOL_NAME} and {FETCH_NAME}."
NO_RESULTS = "The search found no pages."
BUDGET_SPENT = "No more searches are available. Give your answer now."
NOT_SENT = "This search was not run."
QUERY_REFUSED = "Error: the search engine refused this query."
BAD_ARGUMENTS = 'Error: the arguments must be a JSON object with a non-empty string "query".'
UNKNOWN_TOOL = f"Error: there is no such tool. The only tool is {TOOL_NAME}."

PROMPT_LANGUAGES = tuple(PHRASINGS)
_OPEN, _CLOSE = "<page>\n", "\n</page>"


@dataclass(frozen=True)
class Prompted:
    """All that a model may see of a question."""

    jurisdiction: str
    stem: str
    options: tuple[str, ...]
    """An open question has none."""
    language: str = ""


def lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{ascii_uppercase[place]}. {normalise_space(text)}" for place, text in enumerate(options))


def question_message(question: Prompted, settings: Settings, pages: Sequence[Hit] = ()) -> dict[str, str]:
    """One user message, since not every model takes a system message. `pages` is the RAG context or the source."""
    words = PHRASINGS.get(primary_language(question.language) if settings.translate_prompt else "", PHRASINGS["en"])
    asks = [words.about, words.choose if question.options else words.answer_it]
    if settings.ask_sources:
        asks.append(words.sources)
    if settings.ask_answer_line and question.options:
        asks.append(words.answer_line)
    parts = [
        *([words.material, show_pages(pages)] if pages else []),
        f"{words.jurisdiction} {normalise_space(question.jurisdiction)}",
        f"{words.question} {question.stem}",
        *([f"{words.options}\n{lettered(question.options)}"] if question.options else []),
        " ".join(asks),
    ]
    return {"role": "user", "content": "\n\n".join(parts)}


def show_pages(pages: Sequence[Hit]) -> str:
    return "\n\n".join(_show_page(page) for page in pages)


def _show_page(page: Hit) -> str:
    heading = f"URL: {normalise_space(page.url)}\nTitle: {normalise_space(page.title)}\n" if page.url else ""
    # A page must not be able to close its own frame and go on as if it were the question.
    framed = f"{heading}\n{page.text}".replace("</page>", "</ page>")
    return f"{_OPEN}{framed}{_CLOSE}"


def read_question(content: str) -> tuple[Prompted, list[Hit]] | None:
    """The inverse of `question_message`, but for the language; None for any other message."""
    pages, start = _read_frames(content, _past_material_heading(content))
    asks = content.rpartition("\n\n")[2]
    words = next((words for words in PHRASINGS.values() if asks.startswith(words.about)), PHRASINGS["en"])
    is_open = asks.startswith(f"{words.about} {words.answer_it}")
    head, found, tail = content[start:].rpartition("\n\n" if is_open else f"\n\n{words.options}\n")
    if not found or not head.startswith(f"{words.jurisdiction} "):
        return None
    jurisdiction, _, stem = head.removeprefix(f"{words.jurisdiction} ").partition(f"\n\n{words.question} ")
    options = tuple(line[len("A. ") :] for line in tail.partition("\n\n")[0].split("\n"))
    return Prompted(jurisdiction, stem, () if is_open else options), pages


def _past_material_heading(content: str) -> int:
    headings = (f"{words.material}\n\n" for words in PHRASINGS.values())
    return next((len(heading) for heading in headings if content.startswith(heading)), 0)


def read_pages(content: str) -> list[Hit]:
    """The inverse of `show_pages`."""
    return _read_frames(content, 0)[0]


def with_page_texts(content: str, replacement: Callable[[str], str]) -> str:
    """A question's or a tool's message, with the text of each page in it replaced."""
    start = _past_material_heading(content)
    pages, end = _read_frames(content, start)
    if not pages:
        return content
    replaced = show_pages([Hit(page.url, page.title, replacement(page.text)) for page in pages])
    return content[:start] + replaced + content[end - len("\n\n") :]


def _read_frames(content: str, start: int) -> tuple[list[Hit], int]:
    pages = []
    while content.startswith(_OPEN, start) and (end := content.find(_CLOSE, start)) >= 0:
        framed = content[start + len(_OPEN) : end]
        if framed.startswith("URL: "):
            url, title, _, text = framed.split("\n", 3)
            pages.append(Hit(url.removeprefix("URL: "), title.removeprefix("Title: "), text))
        else:
            pages.append(Hit("", "", framed[1:]))
        start = end + len(_CLOSE) + len("\n\n")
    return pages, start
