"""Data analysis cases: city bundles, the tasks made from them, and the tools that an agent gets."""
