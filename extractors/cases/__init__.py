"""Grouping a record's mentions into cases, one for each event that it tells of."""
