"""The `kg` command. It parses, calls the public API and prints."""
