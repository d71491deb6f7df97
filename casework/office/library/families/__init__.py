"""The families of assignments. Each module here, but for those named `_…`, has a `FAMILY`."""
