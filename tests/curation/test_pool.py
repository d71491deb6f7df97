import pytest

from civi.errors import Refused
from civi.models import Task
from curation.candidates.pasting import addresses_in
from curation.candidates.pool import add_candidates, move_pages, remove_page
from curation.cells.bodies import bodies_of, record_body, remove_body, set_domains
from tests.curation.workbench import decide, fetched, html, progress, prose, rulebook_for, toronto_cell
from tests.factories import client_for, make_page, make_question
from tests.standins import services
from tests.standins.web import Reply

A, B = "https://toronto.ca/a", "https://toronto.ca/b"


@pytest.mark.parametrize(
    ("pasted", "addresses"),
    [
        (f"{A}\r\n\r\n  {B}  \n", [A, B]),
        (f"{A}, {B}", [A, B]),
        (f"{A},{B}", [A, B]),
        (f"Fees\t{A}\t2024\n- {B}", [A, B]),
        (f"See {A}. Also (at {B}).", [A, B]),
        (f'1. [Fees]({A})\n2. [{B}]({B})\n"{A}"', [A, B, B, A]),
        ("toronto.ca/a www.toronto.ca/b", ["toronto.ca/a", "www.toronto.ca/b"]),
        (f"{A}_(parking)?ward=1,2", [f"{A}_(parking)?ward=1,2"]),
        (f"{A}/Fee schedule.pdf", [f"{A}/Fee schedule.pdf"]),
        (f"https://archive.example/2020/{A}", [f"https://archive.example/2020/{A}"]),
        (f"{A},Parking fees,City of Toronto,04\r\n{B};Fees;Toronto", [A, B]),
        (f'Fees,{A}?id=3,2024\n{B}?id=3,"Fees, late",3/14/2026', [f"{A}?id=3", f"{B}?id=3"]),
        (f'"{A},b",Fees\n{B}.html,fees.html\n{B}|Fees', [f"{A},b", f"{B}.html", B]),
        (f"toronto.ca/a,Parking fees,Toronto\n{B}/Fee schedule.pdf,Fees", ["toronto.ca/a", f"{B}/Fee schedule.pdf"]),
        (f"{A}/0,4567,7-12--,00.html,Fees\n{B};v=2\n{B},_DC", [f"{A}/0,4567,7-12--,00.html", f"{B};v=2", f"{B},_DC"]),
        ("ask the clerk", ["ask the clerk"]),
    ],
)
def test_addresses_are_found_as_people_paste_them(pasted, addresses):
    assert addresses_in(pasted) == addresses


def test_hundreds_are_added_in_a_few_queries_and_thousands_refused(cell, django_assert_max_num_queries):
    with django_assert_max_num_queries(45):
        assert len(add_candidates(cell=cell, addresses=[f"{A}/{n}" for n in range(500)], by=None).pages) == 500
    with pytest.raises(Refused, match="at most 2,000"):
        addresses_in(f"{A}\n" * 2001)


def test_another_spelling_is_caught_across_the_study_and_bad_lines_stay_in_the_box(study, cell, ana):
    elsewhere = make_page(study, division="07", url=A)
    pasted = f"HTTP://www.Toronto.ca:80/a/?utm_source=x#top\n{B}\n{B}/\nask the clerk"
    response = client_for(ana).post(study.url("curation:add", cell.pk), {"addresses": pasted})
    assert [page.url for page in cell.pages.all()] == [B]
    assert [page.url for _, page in response.context["added"].known] == [A, B]
    assert f"in {elsewhere.cell}" in response.text
    assert response.context["form"]["addresses"].value() == "ask the clerk"


def test_each_address_goes_to_the_body_with_its_most_specific_domain(cell):
    record_body(cell=cell, name="Ottawa", state="Ontario", city="Ottawa", domains=["https://www.ottawa.ca/"], by=None)
    record_body(cell=cell, name="Transit", state="Ontario", city="Toronto", domains=["ttc.toronto.ca"], by=None)
    added = add_candidates(cell=cell, addresses=[A, "ottawa.ca/x", "ttc.toronto.ca/y", "notottawa.ca/z"], by=None)
    assert [page.institution.name for page in added.pages] == ["City of Toronto", "Ottawa", "Transit"]
    assert "No body of this cell has the domain notottawa.ca" in added.refused[0][1]


def test_a_redirect_to_a_known_page_is_caught_counted_once_and_never_selected_twice(study, cell, ana, web):
    web.pages |= {"/fees": html("Fees"), "/old": Reply(redirect="/fees"), "/tax": html("Tax")}
    web["/moved"] = Reply(redirect="/tax")
    [fees] = fetched(toronto_cell(study, "07"), web.url("/fees"))
    old, moved = fetched(cell, web.url("/old"), web.url("/moved"))
    assert [(duplicate.other, duplicate.similarity) for duplicate in old.duplicates.all()] == [(fees, None)]
    assert (progress(cell).pages, progress(cell).pool, progress(cell).problems) == (2, 1, 1)
    assert add_candidates(cell=cell, addresses=[web.url("/tax")], by=None).known == [(web.url("/tax"), moved)]
    decide(fees, ana)
    with pytest.raises(Refused, match="same page as"):
        decide(old, ana)
    decide(old, ana, "rejected")
    assert progress(cell).problems == progress(fees.cell).problems == 0


def test_near_identical_text_is_caught_until_the_text_changes(study, cell, ana, web, civi):
    web.pages |= {"/a": html("Fees", prose(1)), "/b": html("Fees", [*prose(1), "Printed 3 May."]), "/c": html("Tax")}
    one, two, other = fetched(cell, *map(web.url, ["/a", "/b", "/c"]))
    assert [duplicate.other for duplicate in one.duplicates.all()] == [two]
    assert 0.95 < two.duplicates.get().similarity < 1
    assert not other.duplicates.exists()
    assert "the same text as" in client_for(ana).get(study.url("curation:page", two.pk)).text
    web["/b"] = html("Fees", prose(1)[:10] + prose(2))
    civi("snapshot", "--refresh")
    assert not one.duplicates.exists()


def test_exa_is_asked_within_the_bodies_domains_and_ticked_pages_are_added(study, cell, ana, exa):
    known = make_page(study, url=A)
    exa.respond = lambda request: services.results(A, B, "https://toronto.ca.example/c", "javascript:alert(1)")
    client = client_for(ana)
    response = client.post(study.url("curation:search", cell.pk), {"query": "parking"})
    assert exa.requests[0].body["includeDomains"] == ["toronto.ca"]
    assert [(found.url, found.known) for found in response.context["suggestions"]] == [(A, known), (B, None)]
    client.post(study.url("curation:add", cell.pk), {"ticked": [B]})
    assert cell.pages.filter(url=B, added_by=ana).exists()


def test_an_exa_outage_is_not_an_empty_list(study, cell, ana, exa):
    exa.respond = lambda request: services.exa_error(503)
    response = client_for(ana).post(study.url("curation:search", cell.pk), {"query": "parking"})
    assert "Exa" in response.context["search"].non_field_errors()[0]
    assert "Nothing to suggest" not in response.text


def test_a_pages_links_are_suggested_with_the_bodies_domains_first(study, cell, ana, web):
    web["/hub"] = html("Hub", [*prose(1), f'<a href="https://news.example/x">News</a> <a href="{A}">Fees</a>'])
    [hub] = fetched(cell, web.url("/hub"))
    found = client_for(ana).get(study.url("curation:links", hub.pk)).context["suggestions"]
    assert [(link.title, link.on_domain) for link in found] == [("Fees", True), ("News", False)]


def test_a_mistyped_address_can_be_removed_but_no_page_with_work_on_it(study, cell, ana):
    [slip] = add_candidates(cell=cell, addresses=[A], by=ana).pages
    remove_page(page=slip, by=ana)
    assert not cell.pages.exists() and not Task.objects.exists()
    asked, judged = make_page(study, text=None), make_page(study, text=None)
    make_question(asked)
    decide(judged, ana)
    for page, work in ((asked, "questions"), (make_page(study), "a snapshot"), (judged, "an opinion")):
        with pytest.raises(Refused, match=f"has {work}"):
            remove_page(page=page, by=ana)


def test_pages_move_to_another_cell_unless_they_have_questions(study, cell, ana):
    page, asked, health = make_page(study), make_page(study), toronto_cell(study, "07")
    make_question(asked)
    client, url = client_for(ana), study.url("curation:move", cell.pk)
    assert "Cell and body" in client.post(url, {"pages": [page.pk]}).text
    client.post(url, {"pages": [page.pk], "destination": f"{health.pk}-{page.institution_id}"})
    assert list(health.pages.all()) == [page]
    with pytest.raises(Refused, match="has questions"):
        move_pages(pages=[asked], cell=health, body=page.institution, by=ana)


def test_a_bodys_domains_are_its_jurisdictions_while_it_answers_for_a_cell(study, cell):
    body = record_body(cell=cell, name="Wawa", state="Ontario", city="Wawa", domains=["*.wawa.example"], by=None)
    assert rulebook_for(study).standing("pay.wawa.example", ("canada", "ontario", "wawa")) == "authoritative"
    remove_body(cell=cell, institution=body, by=None)
    assert rulebook_for(study).match("pay.wawa.example") == []


def test_a_stale_edit_of_domains_keeps_both_curators_work_on_screen(study, cell, ana, ben):
    toronto = bodies_of([cell])[cell.pk][0].institution
    set_domains(cell=cell, institution=toronto, domains=["toronto.ca", "ttc.ca"], by=ben)
    edit = {"body": toronto.pk, "seen": "toronto.ca", "domains": "toronto.ca tpl.ca"}
    response = client_for(ana).post(study.url("curation:bodies", cell.pk), edit)
    assert "toronto.ca, ttc.ca" in response.text and 'value="toronto.ca tpl.ca"' in response.text
    assert bodies_of([cell])[cell.pk][0].domains == ["toronto.ca", "ttc.ca"]


@pytest.mark.parametrize(
    ("fault", "message"), [({"state": "Ontaro"}, "no state or province"), ({"domains": ["a b"]}, "not a domain")]
)
def test_a_refused_body_leaves_nothing_behind(study, cell, fault, message):
    with pytest.raises(Refused, match=message):
        record_body(**{"cell": cell, "name": "Wawa", "state": "Ontario", "city": "Wawa", "by": None} | fault)
    assert not study.jurisdictions.filter(key="wawa").exists()
