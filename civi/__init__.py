"""The foundation: studies, members, audit, jobs, clients, statistics and tables."""
