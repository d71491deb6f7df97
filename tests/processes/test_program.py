"""The program as a newcomer or an operator meets it."""

import re
import subprocess
import sys
import zipfile

import httpx
import pytest

from tests.programs import ROOT, Installation, free_port


@pytest.mark.integration
def test_the_wheel_runs_the_demo_and_serves_it_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = [sys.executable, "-c", "from civi.cli import main; main()"]
    with Installation(tmp_path / "data", program, PYTHONPATH=str(tmp_path / "site")) as civi:
        assert str(tmp_path / "site") in civi.python("import evaluation; print(evaluation.__file__)")
        civi.run("demo")
        failures = [run["arise"] for run in civi.report()["runs"] if run["condition"] == "agentic"]
        modes = {mode for counts in failures for mode, count in counts.items() if count}
        assert modes == {"search_bypass", "retrieval", "grounding", "comprehension"}
        server = civi.serve()
        link = re.search(r"http://\S+/link/\S+", server.log())[0]
        with httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False, timeout=30) as browser:
            browser.get(link)
            account = {"name": "First lead", "username": "lead", "password": "correct horse battery"}
            browser.post(link, data=account | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            home = browser.get("/studies/demo-study/").raise_for_status()
            assert "Your next action" in home.text
            assets = re.findall(r'"(/static/[^"]+)"', home.text)
            assert {browser.get(asset).status_code for asset in assets} == {200}
            assert browser.get(link).status_code == 410
            assert browser.get("/health/").json() == {"status": "ok"}
        assert "/link/" not in civi.serve().log()
        assert (tmp_path / "data" / "secret.key").stat().st_mode & 0o077 == 0


def test_the_app_starts_without_its_heavy_libraries(tmp_path):
    loaded = Installation(tmp_path).python("import sys, civi.urls; print(*sys.modules)").split()
    assert not {"numpy", "scipy", "matplotlib", "openai", "exa_py", "openpyxl", "pypdf", "bm25s"} & set(loaded)
    assert not {"ninja", "pydantic"} & set(loaded)


def test_the_deployment_checks_are_clean_behind_a_tls_proxy(tmp_path):
    civi = Installation(tmp_path, CIVI_PUBLIC_URL="https://civi.example.org/")
    assert "no issues" in civi.run("check", "--deploy", "--fail-level", "WARNING")


@pytest.mark.parametrize(
    ("environment", "arguments", "cause"),
    [
        ({}, ["report"], "There is no study yet"),
        ({}, ["worker"], "CELERY_BROKER_URL"),
        ({"CIVI_SEARCH_RATE": "fast"}, ["report"], "CIVI_SEARCH_RATE"),
        ({"CIVI_PUBLIC_URL": "civi.example.org"}, ["serve"], "CIVI_PUBLIC_URL"),
        ({"DATABASE_URL": f"postgresql://civi@127.0.0.1:{free_port()}/civi"}, ["report"], "Connection refused"),
    ],
    ids=["no study", "no broker", "bad rate", "bad public URL", "database down"],
)
def test_a_command_fails_with_one_message(tmp_path, environment, arguments, cause):
    done = Installation(tmp_path, **environment).attempt(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_settings_are_read_from_a_dot_env_file(tmp_path):
    civi = Installation(tmp_path)
    del civi.environment["CIVI_SEARCH_RATE"]
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfCIVI_SEARCH_RATE=2.5\r\n# A comment\r\n")
    assert civi.python("from django.conf import settings; print(settings.SEARCH_RATE)") == "2.5\n"


def test_output_to_a_file_is_utf_8_whatever_the_code_page(tmp_path):
    civi = Installation(tmp_path, PYTHONIOENCODING="cp1252")
    assert civi.python(r"print('\u0394skip \u4e2d')") == "Δskip 中\n"


def test_an_sqlite_that_returns_no_keys_is_refused_before_anything_is_paid_for(tmp_path):
    code = "import sqlite3, civi.cli; sqlite3.sqlite_version_info = (3, 34, 1); civi.cli.main()"
    done = Installation(tmp_path, program=(sys.executable, "-c", code), PYTHONPATH=str(ROOT)).attempt("report")
    assert (done.returncode, "needs 3.35 or later" in done.stderr, done.stderr.count("\n")) == (1, True, 1)
