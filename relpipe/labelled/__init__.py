"""What differs when a model learns from labelled sentences instead of bags."""
