"""A release with all its evidence in one zip, and the check that its reported figures follow from that evidence."""
