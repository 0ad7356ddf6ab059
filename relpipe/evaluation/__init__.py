"""Held-out figures, explanations, and the choice between two models."""
