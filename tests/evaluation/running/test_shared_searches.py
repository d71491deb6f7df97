from django.db.models import Sum

from civi.models import Job
from evaluation.models import Answer
from tests.standins import services


def test_every_model_s_answer_carries_a_shared_search_that_is_paid_for_once(civi, release, llm, exa):
    llm.respond = lambda _: services.reply("Answer: A")
    exa.respond = lambda _: services.results("https://agency.example/")
    for model in ("vendor/first", "vendor/second"):
        civi("evaluate", "--model", model, "--condition", "rag", "--search", "exa")
    first, second = (round(cost, 6) for _, cost in Answer.objects.values_list("run").annotate(Sum("cost")))
    assert first == second
    assert len(exa.requests) == release.size
    paid = [round(job.spent, 6) for job in Job.objects.order_by("pk")]
    assert paid == [first, round(first - 0.007 * release.size, 6)]
