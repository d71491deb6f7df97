import json

from playwright.sync_api import expect

from casework.models import CaseRun, Grade
from tests.browser import assert_accessible, background_work
from tests.casework.factories import CHECKS, REFERENCE, SCHEMA, add_case, make_packet, release_cases

LINES = [{"item": "Paving", "paid": 1500}, {"item": "Credit", "paid": -250}, {"item": "Fee", "paid": 0}]


def packet(amount):
    checks = [
        CHECKS[0],
        CHECKS[1] | {"expect": amount, "description": "What is payable now."},
        {"id": "lines", "type": "rows", "field": "/lines", "key": "item", "expect": LINES, "required": False},
        {"id": "memo", "type": "file", "path": "memo.docx", "contains": ["1,250"], "required": False},
    ]
    return make_packet(
        schema=SCHEMA | {"properties": SCHEMA["properties"] | {"lines": {"type": "array"}}}, checks=checks
    )


def test_a_researcher_uploads_submissions_regrades_them_and_reads_both_grades(open_page, study, lead):
    release_cases(study, [packet(1500)])
    lines = [LINES[0], {"item": "Credit", "paid": 250}, {"item": "<b>Lunch</b>", "paid": 9}]
    page, stale = open_page(lead), open_page(lead, viewport={"width": 390, "height": 800})

    def upload(code):
        content = json.dumps({"id": code, "submission": REFERENCE | {"lines": lines}}).encode()
        page.get_by_label("Submissions", exact=True).set_input_files(
            {"name": "ours.jsonl", "mimeType": "text/plain", "buffer": content}
        )
        page.get_by_role("button", name="Upload and grade").click()

    with background_work():
        page.goto(study.url("grading:home"))
        page.get_by_label("Model or system").fill("Our system")
        upload("case-2")
        expect(page.get_by_role("alert")).to_contain_text("ours.jsonl, row 1")
        upload("case-1")
        expect(page.get_by_text("0 passed, 1 failed")).to_be_visible(timeout=15_000)
        add_case(study, packet(1250))
        for tab in (page, stale):
            tab.goto(study.url("grading:home"))
        page.get_by_role("button", name="Regrade").click()
        expect(page.get_by_text("amount: failed → passed")).to_be_visible(timeout=15_000)
        stale.get_by_role("button", name="Regrade").click()
        expect(stale.get_by_text("Every grade is already up to date.")).to_be_visible()
    assert (CaseRun.objects.count(), Grade.objects.count()) == (1, 2)
    assert_accessible(page)
    for tab in (page, stale):
        tab.get_by_role("link", name="case-1, Our system").click()
    expect(page.get_by_role("row").filter(has_text="Credit").first).to_contain_text("Expected -250 Submitted 250")
    expect(page.get_by_role("row").filter(has_text="Extra").first).to_contain_text("<b>Lunch</b>")
    expect(stale.get_by_role("heading", name="An earlier grade")).to_be_visible()
    assert stale.evaluate("document.documentElement.scrollWidth") <= 390
    assert_accessible(page)
