"""Held-out metrics, explanations, and the choice between two models."""
