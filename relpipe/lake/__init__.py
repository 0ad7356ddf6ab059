"""Delta tables, runs and the model registry."""
