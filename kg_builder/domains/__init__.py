"""Each domain's own questions. A pack names its domain."""
