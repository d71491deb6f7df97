"""The job engine, which does all background work. docs/architecture.md describes it."""
