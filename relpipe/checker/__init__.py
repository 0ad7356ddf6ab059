"""The checker: a slow, careful reader that says whether a sentence states a fact."""
