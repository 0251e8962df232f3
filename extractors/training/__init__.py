"""Teacher training and distillation. Needs the `train` extra."""
