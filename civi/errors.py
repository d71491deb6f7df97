"""The ways an action or an outside service can say no. Every message is written for the person who will read it."""


class Refused(Exception):
    """An action cannot be done. The message is shown as it is, on the page or in the terminal."""


class ServiceFault(Exception):
    """A call to an outside service gave nothing that may be stored as a result."""

    cost: float | None = None  # Dollars that the failed call was charged all the same, where the service said so.


class TransientFault(ServiceFault):
    """The same call may work later: an outage, a time-out, a rate limit."""

    def __init__(self, message: str, *, retry_after: float | None = None, throttled: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.throttled = throttled


class ItemFault(ServiceFault):
    """This one item cannot be done, and repeating the call will not help. Other items can go on."""


class HaltingFault(ServiceFault):
    """Nothing more can be done until a person acts: a bad key, spent credit, an unknown model."""
