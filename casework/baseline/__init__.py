"""A human baseline on cases: people work them at the desk, and the same checker grades them."""
