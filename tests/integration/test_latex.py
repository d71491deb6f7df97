"""Exhibits as pdflatex compiles them."""

import re
import shutil
import subprocess

import pypdf
import pytest

from civi.exhibits.latex import as_latex
from evaluation.results.catalogue import EXHIBITS, exhibit
from evaluation.results.scope import Scope
from tests.evaluation.dashboards.conftest import AWKWARD, results  # noqa: F401
from tests.evaluation.open_study import JUDGE, MODEL, make_mixed_release, respond
from tests.made_up_answers import make_questions, make_run

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed"),
]

NAMES = [
    "[x] *a_b* #1 ~^{ \\input{none} 50%",
    "Montréal Łódź São Ærø “q” ’s — … € £ ° ½ § µ",
    "Māori Việt Þórð «q» „q“ ŋ ą Cafe\u0301",
    "κ α ≤ ± × → ≈ ✓ ‰ a\u202fb\u200bc",
    "通义 Яндекс مصر 🤗",
    '--x-- ?` !` "q" <<a>>',
    "long-" * 60,
    "".join(map(chr, [*range(0xA0, 0x250), *range(0x2010, 0x2040)])),
]


def compiled(tables, folder):
    """The text of a document that loads only the packages that the tables name."""
    packages = {name for table in tables for name in re.search(r"\\usepackage{(.*?)}", table)[1].split(",")}
    body = "\n\\clearpage\n".join(tables)
    preamble = rf"\documentclass{{article}}\usepackage{{{','.join(sorted(packages))}}}"
    (folder / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, "\n".join(sorted(set(re.findall(r"^!.*", done.stdout, re.M))))
    return "".join("".join(page.extract_text().split()) for page in pypdf.PdfReader(folder / "paper.pdf").pages)


@pytest.fixture
def release(study):
    return make_questions(study, 12, per_page=2, languages=("en", "fr"))


def test_every_exhibit_compiles_with_awkward_names(results, tmp_path):  # noqa: F811
    outcomes = "RB+=+GG+++w"
    for shift, name in enumerate(NAMES):
        make_run(results, name, "C" + outcomes[shift:] + outcomes[:shift])
    make_run(results, NAMES[0], "G" + outcomes, label=NAMES[1])
    scope = Scope(results, {"scores": f"first 1\nthird 2\n{AWKWARD} 3", "metric": "accuracy"})
    exhibits = [exhibit(slug, scope) for slug in EXHIBITS if slug != "grades"]
    assert [made.slug for made in exhibits if not made.rows] == []
    tables = [as_latex(made).decode() for made in exhibits]
    assert {r"\begin{longtable}" in table for table in tables} == {True, False}
    text = compiled(tables, tmp_path)
    assert len(set(re.findall(r"Table\d+:", text))) == len(exhibits)
    for shown in ("=sum(<b>)$\\frac", "\\input{none}50%", "[U+901A][U+4E49]", "Viet", "--x--"):
        assert shown in text


def test_the_grades_of_open_questions_compile(study, llm, civi, tmp_path):
    llm.respond = respond
    mixed = make_mixed_release(study)
    civi("evaluate", "--model", MODEL, "--condition", "closed-book", "--judge", JUDGE)
    grades = exhibit("grades", Scope(mixed, {"form": "open", "condition": "closed-book"}))
    assert "Declined" in compiled([as_latex(grades).decode()], tmp_path)
