"""Fixtures for tests in a real browser: the system's Chromium against a live server."""

import os
import shutil
import threading
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.test import Client
from playwright.sync_api import sync_playwright
from waitress import create_server

from civi.jobs.drain import Drain

# The headless shell is the same engine without the browser's own windows, and takes a third less time.
NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed, so the browser tests did not run")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def site(transactional_db, settings):
    """The address of the app, served as `civi serve` serves it."""
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "127.0.0.1"]
    server = create_server(get_wsgi_application(), host="127.0.0.1", port=0, asyncore_loop_timeout=0.05)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{server.effective_port}"
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: [channel.close() for channel in list(server._map.values())])
    thread.join(2)


@pytest.fixture
def open_page(browser, site):
    """`open_page(member)` is a signed-in page with its own cookies. A script error or policy breach fails the test."""
    contexts, problems = [], []

    def open_for(member=None, **options):
        context = browser.new_context(**{"base_url": site, "viewport": {"width": 1440, "height": 900}} | options)
        context.set_default_timeout(15_000)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        contexts.append(context)
        if member:
            client = Client()
            client.force_login(member.person, "django.contrib.auth.backends.ModelBackend")
            context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": site}])
        return context.new_page()

    yield open_for
    for context in contexts:
        context.close()
    assert not problems


def assert_accessible(page):
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert not results.violations_count, f"{page.url}\n{results.generate_report()}"


@contextmanager
def background_work():
    """Drains jobs as a worker would, while the block runs."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            Drain(stop=stop).run()
        connections.close_all()

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def until_sent(page):
    """Waits until the outbox holds nothing that is still to be sent."""
    page.wait_for_function(
        "() => !Object.entries(localStorage).some(([key, item]) => / entry /.test(key) && !JSON.parse(item).refused)"
    )


def assert_covers_no_button(page, selector):
    covered = """(message) => {
      const box = message.getBoundingClientRect();
      return [...document.querySelectorAll("main .button")].filter((button) => {
        const { top, bottom, left, right } = button.getBoundingClientRect();
        return top < box.bottom && bottom > box.top && left < box.right && right > box.left;
      }).map((button) => button.textContent);
    }"""
    assert page.locator(selector).evaluate(covered) == []
