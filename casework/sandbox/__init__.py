"""Isolation for an agent's commands and for check scripts. Nothing here uses Django."""

from casework.sandbox._backends import Backend, Limits
from casework.sandbox._client import Entry, Output, Sandbox, SandboxError, SandboxLost
from casework.sandbox._probe import find_backend

__all__ = ["Backend", "Entry", "Limits", "Output", "Sandbox", "SandboxError", "SandboxLost", "find_backend"]
