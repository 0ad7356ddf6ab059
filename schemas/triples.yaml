comment: One row per fact that the KB holds, for the relations to extract.
columns:
  head_id:
    type: string
    comment: Head entity.
  relation:
    type: string
    comment: Relation, under the name that kb.relations gives it.
  tail_id:
    type: string
    comment: Tail entity.
  is_echo:
    type: boolean
    comment: Whether relpipe had accepted the fact before it was added to the KB. Training and calibration ignore such triples.
