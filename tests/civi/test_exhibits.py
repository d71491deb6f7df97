"""Any benchmark can show and download exhibits with `civi` alone."""

import subprocess
import sys

from django.template.loader import render_to_string

from civi.exhibits.charts.rows import dots
from civi.exhibits.downloads import exhibit_download, report_download
from civi.exhibits.entries import Entry, of_rate
from civi.exhibits.exhibit import Exhibit
from civi.statistics.proportions import Rate

ROWS = [[Entry("<agent>"), of_rate(Rate(1, 3), "/attempts/")]]
PASSES = Exhibit("Passes", "One in three.", ["Model", "Pass rate"], ROWS, chart=dots(ROWS, {"": 1}, ""), slug="passes")


def test_an_exhibit_is_shown_downloaded_and_reported(rf):
    card = render_to_string("exhibits/card.html", {"exhibit": PASSES, "download_url": "/get/"}, rf.get("/?tag=a"))
    assert 'href="/get/?tag=a&amp;exhibit=passes&amp;format=csv"' in card
    assert "<agent>" not in card
    file = exhibit_download(PASSES, "csv", prefix="cases")
    assert "cases-passes.csv" in file["Content-Disposition"]
    assert f"<agent>,{1 / 3}" in file.text
    report = report_download({"Results": [PASSES]}, [("Grading", "By checks.")], prefix="cases", title="Cases").text
    assert all(words in report for words in ("<h1>Cases</h1>", "33.3%", "<svg", "By checks."))


def test_exhibits_load_without_django_s_apps():
    subprocess.run([sys.executable, "-c", "import civi.exhibits.downloads"], check=True, env={})
