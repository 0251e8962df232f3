"""Text to mentions and cases."""
