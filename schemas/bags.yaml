comment: One row per ordered entity pair that shares a sentence of the training corpus.
columns:
  head_id:
    type: string
    comment: Head entity.
  tail_id:
    type: string
    comment: Tail entity.
  labels:
    type: [string]
    comment: Every KB relation from head to tail but for echoes (see triples), sorted; empty for NA.
  split:
    type: string
    comment: train, valid or test. A pair and its reverse are in the same split.
  n_sentences:
    type: long
    comment: Distinct sentences with the pair, before any cap.
  n_examples:
    type: integer
    comment: How many of those are in the examples table; 0 for an NA bag that sampling left out.
