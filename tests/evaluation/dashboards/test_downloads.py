"""Tables, figures and the report, taken away."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pypdf
import pytest
from bs4 import BeautifulSoup

from civi.exhibits.charts.shapes import WIDTH
from civi.exhibits.charts.writing import as_file
from civi.exhibits.latex import as_latex
from civi.exhibits.tables import as_csv
from evaluation.results.catalogue import EXHIBITS, exhibit
from evaluation.results.report import build_report
from evaluation.results.scope import Scope
from tests.evaluation.dashboards.conftest import AWKWARD
from tests.made_up_answers import make_questions, make_run


@pytest.fixture
def download(study, client, results):
    return lambda format, **query: client.get(study.url("dashboards:download"), {"format": format, **query})


def test_csv_has_the_report_s_unrounded_numbers_and_no_formula(study, results, download):
    rows = list(csv.DictReader(io.StringIO(download("csv").content.decode("utf-8-sig"))))
    first, row = build_report(study, results)["runs"][0], next(row for row in rows if row["Model"] == "first")
    numbers = [float(row[name]) for name in ("Accuracy", "Accuracy, 95% low", "Accuracy, 95% high")]
    assert numbers == [first["accuracy"], *first["accuracy_ci"]]
    assert float(row["Clustered by page, 95% low"]) == first["accuracy_ci_clustered"][0]
    assert f"'{AWKWARD}" in [row["Model"] for row in rows]
    assert "Canada" in download("csv", country="Canada").text


def test_names_stay_text_in_latex_and_in_figures(download):
    assert r"=sum(\textless{}b\textgreater{}) \$\textbackslash{}frac\_\%\&" in download("tex").text
    assert AWKWARD in "".join(ElementTree.fromstring(download("svg").content).itertext())
    page = pypdf.PdfReader(io.BytesIO(download("pdf").content)).pages[0]
    assert AWKWARD in page.extract_text()
    assert "answers unscored" in page.extract_text()
    assert "/Type3" not in {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()}


def test_every_exhibit_can_be_written_and_every_chart_fits(results):
    make_run(results, "long-" * 60, "CR")
    for label, outcomes in ("one", "C+++++CRBG++"), ("two-" * 20, "CR++++C+BG++"):
        make_run(results, "watched-" * 25, outcomes, label=label)
    scope = Scope(results, {"scores": f"first 1\nthird 2\n{AWKWARD} 3", "metric": "accuracy"})
    for slug in EXHIBITS.keys() - {"grades", "languages", "modes-by-language"}:  # They need other questions.
        made = exhibit(slug, scope)
        assert made.rows, slug
        assert len(list(csv.reader(io.StringIO(as_csv(made).decode())))) == 1 + len(made.rows) + len(made.totals)
        lines = [line for line in as_latex(made).decode().splitlines() if line.endswith(r"\\")]
        assert {len(re.split(r"(?<!\\)&", line)) for line in lines} == {len(made.columns)}, slug
        if chart := made.chart:
            points = [point for shape in chart.shapes for point in shape.points] + [text[:2] for text in chart.texts]
            assert all(0 <= x <= WIDTH and 0 <= y <= chart.height for x, y in points), slug


def test_a_long_list_is_complete_in_latex_and_may_break_across_pages(study, download):
    make_run(make_questions(study, 40, name="v2"), "m", "C" * 40)
    table = download("tex", exhibit="suspects").text
    assert (table.count("parking permit"), table.count(r"\begin{longtable}")) == (40, 1)


def test_figures_can_be_drawn_in_many_threads_at_once(results):
    chart = exhibit("flow", Scope(results)).chart
    with ThreadPoolExecutor(3) as pool:
        files = set(pool.map(lambda _: as_file(chart, "", "png"), range(3)))
    assert [file[:4] for file in files] == [b"\x89PNG"]


def test_what_is_not_there_is_refused(download):
    assert download("docx").status_code == download("csv", exhibit="gold-answers").status_code == 404
    assert "without a figure" in download("pdf", exhibit="runs").text
    assert "at least three models" in download("csv", exhibit="correlation").text


def test_the_report_stands_alone_and_holds_gold_answers_only_when_asked(study, client, results):
    html = client.get(study.url("dashboards:report")).text
    page = BeautifulSoup(html, "lxml")
    assert not page.select("script, link, img, form, b, a:not([href^='#'])")
    assert len(page.select("svg")) > 10
    assert "holds 12 multiple-choice questions from 6 pages" in html
    assert "2 participants were given the same 4 questions" in html
    assert "It lasts two years" not in html

    assert "C. $50; H. It lasts two years" in client.get(study.url("dashboards:report"), {"gold": "yes"}).text
    assert study.events.filter(action="report.gold").count() == 1
