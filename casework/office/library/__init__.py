"""The library of office assignments, built from a seed. It is model-written, and not reviewed by experts."""
