"""A stock Firefox, driven through Marionette. Playwright drives only its own build, or one newer than Debian's."""

import shutil
import socket
from contextlib import contextmanager

from marionette_driver import By, Wait, errors
from marionette_driver.marionette import Marionette

from tests.programs import free_port

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
CHANGING_PAGE = (errors.NoSuchElementException, errors.StaleElementException, errors.JavascriptException)
SCRIPT_ERRORS = """return Services.console.getMessageArray()
  .filter((line) => line instanceof Ci.nsIScriptError && !(line.flags & (line.warningFlag | line.infoFlag)))
  .filter((line) => line.sourceName.startsWith("http://127.0.0.1"))
  .map((line) => line.message)"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition, wanted):
        try:
            Wait(self.driver, timeout=20, interval=0.05, ignored_exceptions=CHANGING_PAGE).until(lambda _: condition())
        except errors.TimeoutException:
            raise AssertionError(f"{wanted} is not at {self.driver.get_url()}:\n{self.find('body').text}") from None

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def holds(self, expression):
        script = f"return document.readyState === 'complete' && Boolean({expression})"
        self.until(lambda: self.driver.execute_script(script), expression)

    def shows(self, selector, text):
        self.until(lambda: text in self.find(selector).text, f"“{text}” in {selector}")
        self.holds("true")

    def click(self, label):
        path = f"//*[self::button or self::a or self::label or self::summary][contains(normalize-space(), '{label}')]"
        next(found for found in self.driver.find_elements(By.XPATH, path) if found.is_displayed()).click()

    def type(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def in_browser(self, script):
        with self.driver.using_context("chrome"):
            return self.driver.execute_script(script)

    def set_offline(self, offline):
        self.in_browser(f"Services.io.offline = {str(offline).lower()}")
        if offline:  # Open connections to loopback would go on working.
            self.in_browser("Services.obs.notifyObservers(null, 'net:cancel-all-connections')")
        self.holds(f"navigator.onLine !== {str(offline).lower()}")


@contextmanager
def start_firefox(folder):
    """It resolves no names, and its proxy for all but loopback is a port of ours that takes no connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        preferences = {
            **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
            **{f"network.proxy.{scheme}_port": closed.getsockname()[1] for scheme in ("http", "ssl")},
            "network.proxy.type": 1,
            "network.proxy.allow_bypass": False,
            "network.proxy.failover_direct": False,
            "network.dns.disabled": True,
            "network.trr.mode": 5,
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "network.disable-localhost-when-offline": True,
        }
        files = {"workspace": str(folder), "gecko_log": str(folder / "firefox.log")}
        driver = Marionette(bin=FIREFOX, app="fxdesktop", port=free_port(), headless=True, prefs=preferences, **files)
        try:
            driver.start_session()
            driver.set_window_rect(width=1440, height=900)
            yield Firefox(driver)
        finally:
            driver.instance.close(clean=True)
            driver.session = None  # Otherwise its destructor would try to end the session.
