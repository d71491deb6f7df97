"""Every table and figure. Each is a function from a scope to an exhibit."""
