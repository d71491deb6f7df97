"""Speed, measured against the targets in docs/performance.md. Run one with `python -m benchmarks.NAME`."""
