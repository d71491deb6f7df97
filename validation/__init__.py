"""Questions: generation, checks, verdicts, agreement and releases."""

import civi.compat  # noqa: F401
