"""City bundles: sixteen files made from a city’s 311 records, weather, boundaries and census tables."""
