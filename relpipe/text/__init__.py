"""Sentence splitting, tokenising and entity linking. docs/linking.md describes the rules."""
