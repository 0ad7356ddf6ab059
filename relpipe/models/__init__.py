"""Featuriser, encoders, aggregators, losses, kernels and the saved model."""
