from contextlib import suppress

from django.core.management import CommandError

from tests.factories import client_for, make_page
from tests.standins.services import reply, script
from tests.validation.generation.outputs import item, output
from validation.generation.funnel import standing_counts


def test_drafts_that_a_retry_replaced_are_counted_apart(study, lead, civi, llm):
    make_page(study)
    unquoted = item(quotes=["Words that the page does not hold."])
    bad = reply(output(unquoted, unquoted))

    def generate(*replies):
        llm.respond = script(*replies)
        with suppress(CommandError):
            civi("generate", "--model", "vendor/model", "--retry")
        return {name: count for name, count in standing_counts(study.questions.all()).items() if count}

    assert generate(bad, bad, reply("No.")) == {"": 2, "quotes": 2}
    assert generate(bad, reply(output(item(), unquoted))) == {"": 2, "quotes": 1, "awaiting": 1}
    client = client_for(lead)
    assert "6 drafts" in client.get(study.url("generation:funnel")).text
    listed = [client.get(study.url("generation:questions"), {"standing": name}) for name in ("quotes", "replaced")]
    assert [len(page.context["rows"]) for page in listed] == [1, 6]
