import pytest

from tests import factories
from tests import made_up_files as made
from tests.standins import services


@pytest.fixture
def evaluated(civi, llm, exa, study, tmp_path):
    """Three conditions, a subset, a diagnosis with its retry control, verdicts and people, all through the commands."""
    pages = [made.page(), made.page(url="https://canada.ca/a", level="federal", state="", city="", institution="")]
    questions = [made.question(number) for number in range(1, 5)]
    questions += [made.question(n, source_url=pages[1]["url"], level="federal", institution="") for n in (5, 6, 7)]
    verdicts = [
        {"id": f"q{number}", "validator": name, "note": "Private remark"}
        | dict.fromkeys(factories.CRITERIA, (number, name) != (7, "Zoë Quill"))
        for number in range(1, 8)
        for name in ("Ada Marsh", "Zoë Quill")
    ]
    civi("import", *(made.jsonl(tmp_path / f"{n}.jsonl", *rows) for n, rows in enumerate([pages, questions, verdicts])))
    civi("release", "v1")
    people = [
        {"participant": name, "id": f"q{number}", "answer": "A" if (name, number) == ("Pat Reed", 2) else "CH"}
        for name in ("Pat Reed", "Sam Holt")
        for number in (1, 2, 5)
    ]
    civi("import", made.jsonl(tmp_path / "people.jsonl", *people))

    def respond(request):
        messages = request.body["messages"]
        if request.body["model"] == "vendor/reader":
            return services.reply("C, H")
        number = int(messages[0]["content"].split("What holds for permit ")[1][0])
        if "tools" in request.body and len(messages) == 1 and number > 2:
            return services.searches(f"permit {number}")
        right = number % 2 or (factories.TEXT in messages[0]["content"] and number != 6)
        return services.reply(
            f"=See {made.URL}, “so”.\nAnswer: {'C, H' if right else 'A'}" if number != 6 else "I cannot say."
        )

    llm.respond = respond
    exa.respond = lambda request: services.results(services.page(made.URL, text=factories.TEXT), "https://news.example")
    conditions = [word for condition in ("agentic", "closed-book", "rag") for word in ("--condition", condition)]
    civi("evaluate", "--model", "vendor/model", *conditions)
    civi(
        "evaluate",
        "--model",
        "vendor/model",
        "--condition",
        "closed-book",
        "--subset",
        "3",
        "--extractor",
        "vendor/reader",
    )
    civi("diagnose", "--retry-control")
    return study
