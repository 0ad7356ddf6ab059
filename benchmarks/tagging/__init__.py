"""Teaching the name tagger."""
