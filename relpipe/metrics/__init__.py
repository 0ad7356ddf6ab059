"""Held-out evaluation of rankings."""
