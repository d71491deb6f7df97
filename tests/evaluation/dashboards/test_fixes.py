import csv
import io

from curation.extraction import from_text
from curation.models import Snapshot
from curation.snapshots import store_snapshot
from evaluation.results.fixes import Fixes
from evaluation.results.scope import Scope
from tests import factories
from tests.evaluation import open_study
from tests.made_up_answers import make_questions, make_run
from tests.standins.systems import JsonApi


def get(member, route, **query):
    return factories.client_for(member).get(member.study.url(f"dashboards:{route}"), query)


def sheet(member, **query):
    content = get(member, "pages-to-fix", format="csv", **query).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(content)))


def test_the_worst_page_leads_with_every_column_from_the_latest_label(study, lead):
    release = make_questions(study, 9, per_page=3)
    _, second, third = study.pages.order_by("pk")
    make_run(release, "bot", "w" * 9, label="old")
    cited = ["https://forum.example/t", third.url + "#fees"]
    make_run(release, "bot", "+++++BRGw", label="new", answers={"cited": lambda place: cited})
    store_snapshot(page=third, extracted=from_text("Permits are free."), method=Snapshot.Method.TEXT)
    rows = sheet(lead)
    assert [(row["Address"], row["Wrong answers on the page"], row["Cause"]) for row in rows] == [
        (third.url, "3", "Search did not find the page (1)"),
        (third.url, "3", "Found the page, but did not use it well (1)"),
        (third.url, "3", "Not diagnosed (1)"),
        (second.url, "1", "Answered without searching (1)"),
    ]
    assert rows[0]["What was said"] == "bot: chose “$10”; left out “$50” and “It lasts two years”"
    assert rows[0]["What the page says"] == f"Before it changed: “{factories.QUOTE}”"
    assert rows[0]["Cited instead"] == "https://forum.example/t (1)"
    assert [row["Has the page changed?"][:3] for row in rows[2:]] == ["Yes", "No,"]
    assert "4 of 9 answers are wrong, on 2 pages" in get(lead, "institutions").text
    assert len(sheet(lead, institution=second.institution_id)) == len(sheet(lead, level="state")) == 1
    assert get(lead, "pages-to-fix", format="xlsx").content.startswith(b"PK")


def test_a_system_that_reports_no_search_is_listed_for_each_form_apart(civi, study, lead, llm):
    open_study.make_mixed_release(study)
    llm.respond = open_study.respond

    def respond(request):
        if request.body["options"]:
            return {"reply": "Answer: C, H" if request.body["source"] else "<b id=x>No idea.</b>"}
        return {"reply": open_study.REPLIES["right" if request.body["source"] else "wrong"]}

    with JsonApi(respond) as bot:
        civi("evaluate", "--model", "bot", "--agent", bot.url, "--judge", open_study.JUDGE, "--diagnose")
    rows = sheet(lead)
    assert {(row["Form"], row["Wrong answers on the page"]) for row in rows} == {
        ("Multiple-choice questions", "2"),
        ("Open questions", "4"),
    }
    assert all("its searches are not reported" in row["Cause"] for row in rows)
    assert rows[-1]["What was said"] == "bot: claimed “It costs $80”" and open_study.JUDGE in rows[-1]["Basis"]
    file = get(lead, "pages-to-fix").text
    assert "&lt;b id=x&gt;No idea" in file and "It costs $80" in file and "/studies/" not in file
    assert "missed its page" not in get(lead, "institutions").text


def test_more_pages_and_systems_cost_no_more_queries_once_their_scores_are_read(study, django_assert_max_num_queries):
    release = make_questions(study, 60, per_page=2)
    for model in "abc":
        make_run(release, model, "BRGCw+" * 10)
    fixes = Fixes(Scope(release))
    with django_assert_max_num_queries(10):
        assert len(list(fixes.rows())) == 50
