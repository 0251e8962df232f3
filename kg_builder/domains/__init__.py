"""Each domain's own questions. A pack selects its domain by name."""
