"""A folder of tests for each app, with shared fixtures and stand-ins beside them."""
