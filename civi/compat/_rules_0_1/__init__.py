"""The rules of CIVI 0.1 that have since been corrected, exactly as they were. Never change what they give.

`civi verify` runs them to tell what 0.1 honestly stored from what was altered, and nothing else uses them.
"""
