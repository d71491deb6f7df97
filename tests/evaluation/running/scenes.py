"""Ways for the stand-in models to behave, and for a test to look at what they were asked."""

from tests.standins.services import reply, searches

MODEL, EXTRACTOR = "vendor/model", "vendor/extractor"
RIGHT, WRONG = "Answer: C, H", "Answer: A"


def calls(llm, model=MODEL):
    return [request for request in llm.requests if request.body.get("model") == model]


def has_source(request):
    return "Reference material" in request.prompt


def model(text=RIGHT, *, with_source=RIGHT, extractor="C, H", searching=False, **keywords):
    """A `respond`. The extractor's output may be a whole response."""

    def respond(request):
        if "extractor" in request.body["model"]:
            return reply(extractor, cost=0.0001) if isinstance(extractor, str) else extractor
        if searching and request.may_search and not request.tool_replies:
            return searches("permit", **keywords)
        return reply(with_source if has_source(request) else text, **keywords)

    return respond
