comment: One row per bag, which is an ordered entity pair with the sentences of the training corpus that mention both.
columns:
  head_id:
    type: string
    comment: Head entity.
  tail_id:
    type: string
    comment: Tail entity.
  labels:
    type: [string]
    comment: The KB's relations from head to tail, sorted, without echoes (see triples.is_echo). Empty for NA (no relation).
  split:
    type: string
    comment: train, valid or test. A pair and its reverse are in the same split.
  n_sentences:
    type: long
    comment: Distinct sentences with the pair, before the cap on sentences per bag.
  n_examples:
    type: integer
    comment: How many of those sentences are in the examples table; 0 for an NA bag that sampling left out.
