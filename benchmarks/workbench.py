"""A validator who accepts questions in a real browser, over a network with 100 ms of latency.

Keypress to next question runs from the key's event to the end of the frame that draws the next question.
"""

from benchmarks import harness  # isort: skip

from collections.abc import Callable
from statistics import median

from playwright.sync_api import Page, sync_playwright

from civi.models import Member
from tests.browser import CHROMIUM, QUIET, until_sent

LATENCY_MS, READING_MS = 100, 500

_STOPWATCH = """() => {
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => drawn(performance.now() - pressed))))
    .observe(document.getElementById("question"), { childList: true });
  window.arm = () => { window.lap = new Promise((resolve) => (window.drawn = resolve)); };
}"""


def judge(validator: Member, server: harness.Server, carry_on: Callable[[int], bool]) -> None:
    """Judges two questions a second while `carry_on(number timed so far)` holds, and prints the figures."""
    before, laps, untimed = validator.verdicts.count(), [], 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 900})
        page.context.add_cookies([{"name": "sessionid", "value": harness.session_of(validator), "url": server.url}])
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", {"latency": LATENCY_MS, **unlimited})
        saves: list[float] = []
        page.on("requestfinished", lambda sent: saves.append(sent.timing["responseEnd"]) if sent.post_data else None)
        left = _resume(page, validator)
        loaded = page.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)")
        while left and carry_on(len(laps)):
            page.wait_for_timeout(READING_MS)
            page.evaluate("arm()")
            page.keyboard.press("a")
            if left := left - 1:
                laps.append(page.evaluate("lap"))
            else:  # A cell's last verdict leads to the cell's page, not to a question.
                untimed += 1
                page.wait_for_url("**/cells/*/")
                left = _resume(page, validator)
        until_sent(page)
    assert validator.verdicts.count() == before + len(laps) + untimed
    harness.show(f"Keypress to next question, median of {len(laps):,}", median(laps), "ms", at_most=30)
    harness.show("Keypress to next question, p95", harness.p95(laps), "ms", at_most=60)
    harness.show("A save in the background, median", median(saves), "ms")
    harness.show("First load", loaded / 1000, "kB", at_most=150)


def _resume(page: Page, validator: Member) -> int:
    """Opens the next question, and returns how many are left in its cell."""
    page.goto(validator.study.url("judging:resume"))
    if "/questions/" not in page.url:
        return 0
    page.evaluate(_STOPWATCH)
    return page.locator("#progress progress").evaluate("bar => bar.max - bar.value")
