"""Writing and repairing office cases in the browser."""
