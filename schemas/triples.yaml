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
