"""The place of the explorer, above `kg_builder`: it may call only the public API."""
