"""The foundation: studies, members, audit, jobs, clients, statistics and tables."""

__version__ = "0.1.0"
