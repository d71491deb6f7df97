import json
import threading
from contextlib import ExitStack

import pytest
from django.core.management import CommandError

from civi.jobs.attempt import NotYet
from curation import fetching
from curation.candidates.hints import hints_for
from curation.candidates.texts import pasted_text, store_copy
from curation.site_policies import TDM_FILE, Policy
from curation.site_queue import THREADS_PER_SITE, SiteQueue, interleaved
from tests.curation.workbench import decide, fetched, html, progress, prose
from tests.factories import client_for, make_page
from tests.standins.web import Reply, Site

SHELL = (
    '<html><body><div id="app"></div><noscript>Please enable JavaScript.</noscript><script>go()</script></body></html>'
)


def hint(page, criterion):
    page.refresh_from_db()
    return next(found for found in hints_for(page.study, [page])[page.pk] if found.criterion == criterion)


def test_each_failure_says_why_and_can_be_retried(study, cell, ana, web, civi):
    web.pages |= {
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", content_type="text/plain"),
        "/blocked": Reply(status=403),
        "/challenge": html("Just a moment...", ["Checking your browser"]),
        "/shell": SHELL,
        "/logo": Reply(b"\x89PNG", content_type="image/png"),
        "/flaky": [Reply(status=503), html("Fees")],
    }
    expected = {
        "/gone": "Not found",
        "/private": "Barred by robots.txt",
        "/blocked": "Blocked",
        "/challenge": "Blocked",
        "/shell": "Needs JavaScript",
        "/logo": "Not a page",
        "/flaky": "",
    }
    pages = fetched(cell, *map(web.url, expected))
    assert [page.problem_label for page in pages] == list(expected.values())
    assert [page.url for page in pages if page.snapshot] == [web.url("/flaky")]
    assert "/private" not in web.paths and progress(cell).problems == 6

    web["/gone"] = html("Back again")
    client_for(ana).post(study.url("curation:cell-fetch", cell.pk), {"missing": ""})
    fetched(cell)
    assert cell.pages.get(pk=pages[0].pk).title == "Back again"
    assert progress(cell).problems == 5 and web.paths.count("/flaky") == 2


def test_a_stalled_site_does_not_hold_up_the_others(cell, monkeypatch):
    monkeypatch.setattr(fetching, "CONCURRENCY", THREADS_PER_SITE + 2)
    others_done = threading.Event()

    class Stalled(Site):
        def answer(self, path, headers):
            self.released = getattr(self, "released", True) and others_done.wait(10)
            return super().answer(path, headers)

    class Quick(Site):
        def answer(self, path, headers):
            reply = super().answer(path, headers)
            if sum("?" in seen for seen in self.paths) == 12:
                others_done.set()
            return reply

    with Stalled({"/page": html("Slow")}) as stalled, Quick({"/page": html("Quick")}) as quick:
        pages = fetched(cell, *[site.url(f"/page?n={number}") for site in (stalled, quick) for number in range(12)])
    assert stalled.released
    assert all(page.snapshot for page in pages)
    assert max(stalled.most_at_once, quick.most_at_once) <= 2


def test_sites_take_turns_and_waiting_pages_come_back_spread_out():
    assert interleaved(enumerate(["http://a/1", "http://a/2", "http://a/3", "http://b/1"])) == [0, 3, 1, 2]
    queue, waits = SiteQueue(), []
    with ExitStack() as held:
        for _ in range(THREADS_PER_SITE + 2):
            try:
                held.enter_context(queue.place("http://a/"))
            except NotYet as later:
                waits.append(later.seconds)
    assert len(waits) == 2 and min(waits) > 0


def test_restrictions_are_shown_with_evidence_and_follow_the_site_though_the_text_stays(cell, web, civi):
    paragraphs = [*prose(1), '<a href="/terms">Terms of use</a>']
    web["/fees"] = html("Fees", paragraphs)
    [page] = fetched(cell, web.url("/fees"))
    assert hint(page, "unrestricted").label == "None found"
    assert hint(page, "unrestricted").links == [("Site’s terms", web.url("/terms"))]

    web["/robots.txt"] = "User-agent: GPTBot\nUser-agent: CCBot\nDisallow: /fees\n"
    web[TDM_FILE] = json.dumps([{"location": "/", "tdm-reservation": 1}])
    web["/fees"] = Reply(
        html("Fees", paragraphs, '<meta name="robots" content="noai">'), headers={"tdm-reservation": 1}
    )
    civi("snapshot", "--refresh")
    evidence = [
        "robots.txt bars GPTBot, CCBot from this page",
        "Meta tag robots: noai",
        "Header tdm-reservation: 1",
        f"{TDM_FILE} reserves text and data mining for /",
    ]
    assert hint(page, "unrestricted").evidence == evidence
    assert (page.snapshots.count(), page.status) == (1, "candidate")
    store_copy(page=page, copy=pasted_text("Pasted text knows nothing of headers."), by=None)
    assert hint(page, "unrestricted").evidence == evidence


def test_a_site_that_turns_us_away_still_gives_its_robots_evidence(cell, web):
    web["/robots.txt"] = "User-agent: *\nContent-Signal: search=yes, ai-train=no\nDisallow: /"
    [page] = fetched(cell, web.url("/fees"))
    assert hint(page, "unrestricted").evidence == [
        "robots.txt bars every AI crawler from this page",
        "robots.txt: Content-Signal: search=yes, ai-train=no",
    ]
    assert web.paths == ["/robots.txt"]


@pytest.mark.parametrize(("path", "reserved"), [("/open/a.pdf", False), ("/x/a.pdf", True), ("/a.pdf.html", False)])
def test_the_first_fitting_tdm_rule_decides(path, reserved):
    rules = [7, {"location": "/open/", "tdm-reservation": 0}, {"location": "/*.pdf$", "tdm-reservation": 1}]
    assert (
        bool(Policy.parse("", json.dumps(rules).encode()).evidence(f"https://a.example{path}")["site_tdm"]) == reserved
    )


def test_hints_name_the_domain_rule_and_a_page_is_no_evidence_for_itself(study, cell, web):
    labels = {
        "https://www.toronto.ca/x": "Official domain",
        "https://www.ontario.ca/x": "Official domain",
        "https://ottawa.ca/x": "Another jurisdiction’s domain",
        "https://toronto.ca.example/x": "Not a known official domain",
    }
    hints = [hint(make_page(study, url=url), "authoritative") for url in labels]
    assert [found.label for found in hints] == list(labels.values())
    assert hints[1].evidence == ["ontario.ca: Ontario, Canada (built in)"]
    web["/hub"] = html("Services", [f'<a href="/{number}">Service number {number}</a>' for number in range(12)])
    assert hint(*fetched(cell, web.url("/hub")), "substantive").label == "Probably a hub"


def test_snapshot_command_reports_failures_and_forgets_those_dealt_with(study, ana, web, civi):
    web["/fees"] = html("Fees")
    fees, gone = (make_page(study, url=web.url(path), text=None) for path in ("/fees", "/gone"))
    with pytest.raises(CommandError, match=r"1 of 2 pages could not be fetched.*404"):
        civi("snapshot")
    assert fees.snapshots.get().method == "fetch"
    decide(gone, ana, "rejected")
    assert civi("snapshot") == "Every page has a snapshot.\n"
    web["/fees"] = html("Fees", prose(2))
    assert civi("snapshot", "--refresh") == f"Fetched 1 of 1 page.\n  {fees.url}: The text has changed.\n"
    assert civi("snapshot", "--refresh") == "Fetched 1 of 1 page.\n"
    assert list(fees.snapshots.order_by("pk").values_list("version", flat=True)) == [1, 2]


def test_extract_command_prints_the_text_of_a_file_or_an_address(web, civi, tmp_path):
    web["/fees"] = saved = html("Fees", ["A permit costs $50.", "<ul><li>Renew yearly</li></ul>"])
    web["/shell"] = SHELL
    (tmp_path / "fees.html").write_text(saved)
    text = "Fees\nA permit costs $50.\nRenew yearly\n"
    assert civi("extract", tmp_path / "fees.html") == civi("extract", web.url("/fees")) == text
    for source, why in ((web.url("/shell"), "JavaScript"), (web.url("/x"), "404"), (tmp_path / "x", "No such file")):
        with pytest.raises(CommandError, match=why):
            civi("extract", source)
