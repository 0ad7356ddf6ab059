comment: One row per fact that a person has judged, with the latest verdict.
columns:
  head_id:
    type: string
    comment: Head entity.
  relation:
    type: string
    comment: Relation from head to tail.
  tail_id:
    type: string
    comment: Tail entity.
  verdict:
    type: boolean
    comment: Whether the fact is true.
  note:
    type: string
    comment: The reviewer's remark.
  score:
    type: double
    comment: The fact's score when the verdict was imported.
  reviewed_at:
    type: timestamp
    comment: When the verdict was imported.
  source:
    type: string
    comment: File that the verdict came from.
  log_odds:
    type: double
    comment: The fact's log_odds when it was first reviewed; null if the fact was in the KB or not in the facts table.
  audit:
    type: boolean
    comment: Whether the verdict came from an audit, which is a random sample.
