comment: One row per bag that training or evaluation reads, with a copy of its sentences, so that neither needs Spark.
partition_by: [split]
columns:
  split:
    type: string
    comment: train, valid or test.
  shuffle_key:
    type: long
    comment: Seeded hash of the pair. Files cover disjoint ranges of it and are sorted by it.
  head_id:
    type: string
    comment: Head entity.
  tail_id:
    type: string
    comment: Tail entity.
  labels:
    type: [string]
    comment: As in bags.
  n_sentences:
    type: long
    comment: As in bags.
  sentences:
    type: [{sentence_id: long, text: string, head_start: integer, head_end: integer, tail_start: integer, tail_end: integer}]
    comment: The bag's sentences, up to the cap on sentences per bag, in a seeded random order.
  id:
    type: string
    comment: A labelled sentence's id in its file, or else its line number; null for a bag.
