"""Running models on cases: one harness for every model and both kinds."""
