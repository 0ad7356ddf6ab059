"""Sentences, tokens and entity linking."""
