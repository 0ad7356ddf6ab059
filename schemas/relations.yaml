comment: One row per relation that kb.relations lists.
columns:
  relation:
    type: string
    comment: The relation's name in the other tables.
  phrase:
    type: string
    comment: The relation in words, if the file gives it.
  head_types:
    type: [string]
    comment: The types that the head may have; empty for any.
  tail_types:
    type: [string]
    comment: The types that the tail may have; empty for any.
