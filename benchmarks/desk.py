"""Opening a library case's records at the desk, in a real browser against `civi serve`.

The argument, if any, is how many families to open a case of.
"""

import shutil
import statistics
import sys

from django.conf import settings
from playwright.sync_api import Page, sync_playwright

from benchmarks import harness
from casework.office.library.building import build_library, family_names
from tests import factories
from tests.browser import CHROMIUM, QUIET
from tests.casework.desk.office import open_baseline

_OPEN = """(link) => new Promise((resolve) => {
  const started = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
  }).observe(document.getElementById("reader"), { childList: true });
  link.click();
})"""


def _open_each(page: Page) -> list[float]:
    """From the click to the frame that shows it. The brief is open already."""
    taken = [link.evaluate(_OPEN) for link in page.locator("[data-record]").all()[1:]]
    assert page.locator("#reader .document").count() == 1
    return taken


def _read_ahead(page: Page, url: str) -> None:
    page.goto(url)
    page.wait_for_selector("main[data-loaded]", timeout=120_000)


def _open_without_reading_ahead(page: Page, url: str) -> list[float]:
    page.route("**/*search=*", lambda route: route.abort())
    page.goto("about:blank")
    page.goto(url)
    page.wait_for_selector("#reader .document")
    return _open_each(page)


def main() -> None:
    families = family_names()[: int(sys.argv[1]) if sys.argv[1:] else None]
    _, tokens = open_baseline(factories.make_study(), list(build_library(families, variants=1)))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        warm, ahead, searches = [], [], []
        with harness.serving() as server:
            page.goto(f"{server.url}/take-part/cases/#{tokens.popitem()[1]}")
            page.wait_for_url("**/cases/*/")
            desks = [f"{page.url}{position}/" for position in range(1, len(families) + 1)]
            for url in desks:
                ahead += harness.milliseconds(lambda url=url: _read_ahead(page, url))
                warm += _open_each(page)
                searches += harness.milliseconds(lambda url=url: page.request.get(f"{url}?search=payment"))
            served = _open_without_reading_ahead(page, desks[0])
        with harness.serving() as restarted:
            stored = _open_without_reading_ahead(page, desks[0].replace(server.url, restarted.url))
        shutil.rmtree(settings.DATA_DIR / "documents")
        with harness.serving() as emptied:
            first = _open_without_reading_ahead(page, desks[0].replace(server.url, emptied.url))
    harness.show(f"Open a record, median of {len(warm)}", statistics.median(warm), "ms", at_most=150)
    harness.show("Open a record, 95th percentile", harness.p95(warm), "ms", at_most=150)
    harness.show("Open one that the browser has not yet loaded, median", statistics.median(served), "ms", at_most=150)
    harness.show("Open one after the server has restarted, median", statistics.median(stored), "ms", at_most=150)
    harness.show("Open one that no desk has ever read, median", statistics.median(first), "ms", at_most=150)
    harness.show("From opening a desk until all its records are read, median", statistics.median(ahead) / 1000, "s")
    harness.show("Search an office, median", statistics.median(searches), "ms")


if __name__ == "__main__":
    main()
