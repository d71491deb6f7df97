"""The foundation: studies, members, audit, jobs, clients, statistics and tables."""

from civi import compat  # noqa: F401

__version__ = "0.2.0"
