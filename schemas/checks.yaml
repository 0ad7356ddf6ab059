comment: One row per question that the checker has answered, kept so that none is asked twice.
columns:
  key:
    type: long
    comment: Hash of the checker, the sentence and the claim.
  checked:
    type: double
    comment: The checker's probability that the sentence states the claim.
