"""Official pages: jurisdictions, cells, candidates, snapshots and domain rules."""

import civi.compat  # noqa: F401
