"""Architectures: functions, logical elements and physical ones, and the mappings between them."""
