"""Labelled text, in the forms that labelling tools and published corpora save."""
