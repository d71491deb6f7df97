"""Results as files: a row for each attempt, and the bundle that `civi verify` checks."""
