"""Training the Siamese linker."""
