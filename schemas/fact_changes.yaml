comment: One row per fact that a run added, changed or withdrew.
columns:
  run_id:
    type: string
    comment: Run that made the change.
  changed_at:
    type: timestamp
    comment: When that run began.
  change:
    type: string
    comment: added, withdrawn, or changed in its score, accepted, in_kb, conflict or verdict.
  head_id:
    type: string
    comment: Head entity.
  relation:
    type: string
    comment: Relation from head to tail.
  tail_id:
    type: string
    comment: Tail entity.
  head_name:
    type: string
    comment: The head's main name.
  tail_name:
    type: string
    comment: The tail's main name.
  score_before:
    type: double
    comment: Null for an added fact.
  score_after:
    type: double
    comment: Null for a withdrawn fact.
  accepted_before:
    type: boolean
    comment: Null for an added fact.
  accepted_after:
    type: boolean
    comment: Null for a withdrawn fact.
  first_run_id:
    type: string
    comment: Run that first found the fact.
  in_kb_after:
    type: boolean
    comment: Null for a withdrawn fact.
