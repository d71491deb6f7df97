"""Official pages: jurisdictions, cells, candidates, snapshots and domain rules."""
