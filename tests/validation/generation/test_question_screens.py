import re

import pytest
from django.db import transaction

from tests.factories import (
    OPTIONS,
    QUOTE,
    client_for,
    make_member,
    make_page,
    make_question,
    make_release,
    make_study,
    make_verdict,
)  # fmt: skip
from validation.generation.funnel import funnel
from validation.judging.assigning import sync_assignments
from validation.letters import LETTERS
from validation.models import Question
from validation.revising import send_back

FORM = {"stem": "What does a permit cost?", "answer": ["H", "C"], "quotes": QUOTE} | {
    f"option_{letter}": option for letter, option in zip(LETTERS, OPTIONS, strict=True)
}
TABS = ["generation:funnel", "generation:questions", "generation:pages", "generation:tells", "generation:prompt"]
TABS += ["generation:generate", "releases:list", "releases:sources", "home"]


@pytest.mark.parametrize("filled", [False, True])
def test_every_tab_opens_whatever_the_parameters(study, lead, filled):
    if filled:
        make_release(study)
    client = client_for(lead)
    names = ["cell", "source", "release", "standing", "origin", "mark", "q", "page", "version", "unreachable", "model"]
    for route in TABS:
        assert client.get(study.url(route)).status_code == 200
        for junk in ["9" * 30, "²\x00"]:
            assert client.get(study.url(route), dict.fromkeys(names, junk)).status_code == 200


def test_the_funnel_adds_up_over_all_origins_and_each_row_lists_its_questions(study, lead):
    page, validators = make_page(study), [make_member(study, "validator") for _ in range(2)]
    for reason in Question.Dropped.values:
        make_question(page, origin="generated", dropped=reason, dropped_detail=f"Because of {reason}")
    send_back(question=make_question(page, validated_elsewhere=True), reason="", by=lead)
    make_question(page, validated_elsewhere=True)
    for flags in ([], ["source_attribution"]):
        question = make_question(page, origin="written")
        make_verdict(question, validators[0])
        make_verdict(question, validators[1], flags=flags)

    written, *steps = funnel(study.questions.all())
    assert written.by_origin == {"generated": 4, "imported": 2, "written": 2}
    assert {step.standing: step.total for step in steps} == dict.fromkeys(
        ["structure", "quotes", "duplicate", "surplus", "awaiting", "flagged"], 1
    ) | {"stale": 0, "accepted": 2}
    client = client_for(lead)
    for step in [written, *steps]:
        listed = client.get(study.url("generation:questions"), {"standing": step.standing})
        assert listed.context["page"].paginator.count == step.total
        assert step.standing not in Question.Dropped.values or f"Because of {step.standing}" in listed.text
    assert "Written,4,2,2,8" in client.get(study.url("generation:funnel") + "?csv").text


@pytest.mark.parametrize("handed_in", [False, True])
def test_no_screen_depends_on_a_verdict_that_is_still_closed(study, handed_in):
    release = make_release(study)
    questions = [make_question(make_page(study)), release.questions.first()]
    other, viewer = make_member(study, "validator"), make_member(study, "validator", "lead", "researcher")
    urls = [study.url(route) for route in [*TABS, "audit"]] + [study.url("releases:release", release.pk)]
    urls += [study.url("generation:questions") + f"?standing={standing}" for standing in ("flagged", "accepted")]
    urls += [study.url(route, q.pk) for q in questions for route in ("generation:question", "generation:repair")]
    client = client_for(viewer)

    @transaction.atomic
    def screens(**verdict):
        for question in questions:
            make_verdict(question, other, handed_in=handed_in, **verdict)
            make_verdict(question, viewer, handed_in=not handed_in)
        pages = [re.sub(r'value="\w{64}"|>[^<]*(ago|now)<', "", client.get(url).text) for url in urls]
        transaction.set_rollback(True)
        return pages

    assert screens(note="A secret note", flags=["source_attribution"]) == screens()


def test_a_refused_question_keeps_its_typing_and_a_sound_one_awaits_verdicts(study, lead):
    client, url = client_for(lead), study.url("generation:write", make_page(study).pk)
    refused = client.post(url, FORM | {"quotes": "The permit costs 50%"})
    assert "This quote is not on the page" in refused.text
    assert FORM["stem"] in refused.text
    assert 'value="H" checked' in refused.text
    saved = client.post(url, FORM | {"quotes": f"Parking permits\r\n\r\n{QUOTE}\r\n"}, follow=True)
    question = study.questions.get()
    assert (question.answer, question.quotes, question.author) == ("CH", ["Parking permits", QUOTE], lead)
    assert "Awaiting verdicts" in saved.text
    assert "near-duplicate" in client.post(url, FORM).text


def test_a_repair_keeps_untouched_quotes_verbatim_and_a_second_tab_keeps_its_typing(study, lead):
    quote = f"online or by post.\n{QUOTE}"
    question = make_question(make_page(study), quotes=[quote], validated_elsewhere=True)
    client, url = client_for(lead), study.url("generation:repair", question.pk)
    typed = FORM | {"quotes": client.get(url).context["form"]["quotes"].value()}
    assert "two fresh verdicts" in client.post(url, typed, follow=True).text
    assert question.revised_by.quotes == [quote]
    late = client.post(url, typed | {"stem": "My other wording"}).text
    assert "newer revision" in late
    assert "My other wording" in late


def test_questions_are_for_their_own_study_and_editing_is_not_for_curators(study, lead):
    question = make_question(make_page(study))
    stranger = make_member(make_study(), "lead")
    assert client_for(stranger).get(stranger.study.url("generation:question", question.pk)).status_code == 404
    curator = client_for(make_member(study, "curator"))
    assert curator.get(study.url("generation:question", question.pk)).status_code == 200
    assert curator.post(study.url("generation:repair", question.pk), FORM).status_code == 403
    assert curator.post(study.url("releases:list"), {"name": "v1"}).status_code == 403
    assert client_for(make_member(study, "researcher")).post(study.url("generation:prompt")).status_code == 403


def test_lists_take_the_same_queries_at_any_size_and_load_no_page_text(study, lead, django_assert_max_num_queries):
    make_release(study, per_level=20)
    sync_assignments(study)
    client = client_for(lead)
    for route in ["generation:funnel", "generation:questions", "generation:pages", "releases:list", "releases:sources"]:
        with django_assert_max_num_queries(21) as queries:
            client.get(study.url(route))
        assert not any('"curation_snapshot"."text"' in query["sql"] for query in queries)
