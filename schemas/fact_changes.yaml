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
    comment: added, withdrawn or changed. A change is one to score, accepted, in_kb, conflict or verdict.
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
    comment: Score before the run; null for an added fact.
  score_after:
    type: double
    comment: Score after the run; null for a withdrawn fact.
  accepted_before:
    type: boolean
    comment: Whether the fact was accepted before the run; null for an added fact.
  accepted_after:
    type: boolean
    comment: Whether the fact is accepted after the run; null for a withdrawn fact.
  first_run_id:
    type: string
    comment: Run that first found the fact.
  in_kb_after:
    type: boolean
    comment: Whether the KB holds the fact after the run; null for a withdrawn fact.
