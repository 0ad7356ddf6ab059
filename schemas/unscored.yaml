comment: One row per entity pair whose sentences changed since the last `score`, which empties the table.
columns:
  corpus:
    type: string
    comment: Name of the corpus.
  head_id:
    type: string
    comment: Head entity.
  tail_id:
    type: string
    comment: Tail entity.
