"""The statistics of the method, as pure functions. Intervals are 95%; what is not defined is None."""
