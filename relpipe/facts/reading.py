"""Which of a fact's sentences the checker reads, and what its verdicts make of them as evidence."""

SURE = 0.98
"""After a verdict under this on a fact's heaviest sentence, the checker reads further ones."""
FURTHER_SENTENCES = 2
LEAST_FURTHER_WEIGHT = 0.25
REFUSED = 0.5
"""A sentence with a verdict under this is no evidence. It stays only if the fact has no other."""

SURELY, HARDLY = 0.98, 0.88
"""A model is taught by verdicts above the first or below the second."""
