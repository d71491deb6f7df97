"""Testing a system again on a schedule, and raising an alert when it gets worse."""
