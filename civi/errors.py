"""The ways an action or an outside service can say no. Every message is written for the person who will read it."""

from enum import StrEnum


class Refused(Exception):
    """An action cannot be done. The message is shown as it is, on the page or in the terminal."""


class Cause(StrEnum):
    """Why a call failed, for the faults that code treats specially."""

    CONTEXT_OVERFLOW = "context-overflow"
    CONTENT_FILTER = "content-filter"
    EMPTY_REPLY = "empty-reply"
    REPLY_TOO_LARGE = "reply-too-large"
    MODEL_UNAVAILABLE = "model-unavailable"
    UNSUPPORTED_SETTING = "unsupported-setting"


class ServiceFault(Exception):
    """A call to an outside service gave nothing that may be stored as a result."""

    cost: float | None = None  # Dollars that the failed call was charged all the same, where the service said so.
    subject: str = ""  # The model that a halting fault concerns, if other models could go on.

    def __init__(self, *args: object, cause: Cause | None = None) -> None:
        super().__init__(*args)
        self.cause = cause


class TransientFault(ServiceFault):
    """The same call may work later: an outage, a time-out, a rate limit."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, throttled: bool = False, cause: Cause | None = None
    ) -> None:
        super().__init__(message, cause=cause)
        self.retry_after = retry_after
        self.throttled = throttled


class ItemFault(ServiceFault):
    """This one item cannot be done, and repeating the call will not help. Other items can go on."""


class HaltingFault(ServiceFault):
    """Nothing more can be done until a person acts: a bad key, spent credit, an unknown model."""
