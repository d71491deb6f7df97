"""Why a page could not be fetched, as a stable code and in words."""

from collections.abc import Mapping

from civi.clients import wire
from civi.errors import ServiceFault


class FetchFailed(ServiceFault):
    """The fault of a page that could not be fetched.

    `passing` says whether the same fetch may work later.

    `reason` is one of: bad-address, private-address, robots, blocked, not-found, rate-limited, server-error,
    bad-response, redirect-loop, too-large, timed-out, unreachable, certificate, stopped.
    """

    def __init__(self, reason: str, message: str, *, passing: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.passing = passing
        self.retry_after = retry_after


def status_fault(status: int, headers: Mapping[str, str]) -> FetchFailed | None:
    """What is wrong with a response that is no redirect, if anything."""
    challenged = headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers
    if challenged or status in (401, 403, 406, 407, 418, 451, 999):
        return FetchFailed("blocked", f"The site does not let programs read this page (HTTP {status}).")
    if status in (404, 410):
        return FetchFailed("not-found", f"The site has no such page (HTTP {status}).")
    if status == 408:
        return FetchFailed("timed-out", "The site gave up on the request (HTTP 408).", passing=True)
    wait = wire.retry_after(headers)
    if status == 429:
        message = "The site asked for fewer requests (HTTP 429)."
        return FetchFailed("rate-limited", message, passing=True, retry_after=wait)
    if status >= 500:
        message = f"The site had an error of its own (HTTP {status})."
        return FetchFailed("server-error", message, passing=True, retry_after=wait)
    if status not in (200, 203):
        return FetchFailed("bad-response", f"The site answered HTTP {status} instead of sending the page.")
    return None
