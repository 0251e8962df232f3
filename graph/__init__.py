"""Shared record types, the workspace store and its projections."""
