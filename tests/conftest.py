import gc
import io

import pytest
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection
from django.test import TransactionTestCase

from civi import frozen
from civi.commands import CiviCommand
from civi.jobs import runner
from tests import factories
from tests.browser import browser, open_page, site  # noqa: F401
from tests.programs import new_postgres_database  # noqa: F401
from tests.shared_data import WITHOUT_DATA
from tests.standins.services import Exa, OpenRouter

gc.set_threshold(50_000)  # As the program does.


def _empty_the_database(self):
    """Django's own flush would meet the frozen rows, and then spend long on permissions that CIVI has no use for."""
    frozen.drop_triggers()
    tables = connection.introspection.django_table_names(only_existing=True, include_views=False)
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
    frozen.create_triggers()


TransactionTestCase._fixture_teardown = _empty_the_database


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail the run if a test is skipped, but for want of real data"
    )
    parser.addoption("--database-only", action="store_true", help="leave out tests that no database could change")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    def uses_database(item):
        return {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db")

    def once_is_enough(item):
        in_browser = "browser" in item.fixturenames and not item.get_closest_marker("every_database")
        return in_browser or item.get_closest_marker("one_database")

    # These wait long for leases and servers. Left to the end, they would keep the other workers idle.
    items.sort(key=lambda item: item.path.parent.name != "processes")
    if config.getoption("--database-only"):
        items[:] = [item for item in items if uses_database(item) and not once_is_enough(item)]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if session.config.getoption("--no-skips") and any(WITHOUT_DATA not in report.longreprtext for report in skipped):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def quick_backoff(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_BACKOFF", 0.002)


@pytest.fixture
def study(db):
    return factories.make_study()


@pytest.fixture
def lead(study):
    return factories.make_member(study, "lead")


@pytest.fixture
def llm(settings):
    """A stand-in for OpenRouter, set as the default provider."""
    with OpenRouter() as standin:
        settings.LLM_PROVIDERS = {"default": {"base_url": standin.url, "api_key": "llm-test-key"}}
        yield standin


@pytest.fixture
def exa(settings):
    with Exa() as standin:
        settings.EXA_BASE_URL, settings.EXA_API_KEY = standin.url, "exa-test-key"
        yield standin


@pytest.fixture
def civi(db, monkeypatch):
    """Runs a command and returns its standard output. A failure raises CommandError."""
    monkeypatch.setattr(CiviCommand, "upgrades_database", False)  # The test database is up to date.

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output)
        return output.getvalue()

    return run
