comment: One row per document that was purged, and that is left out of every later run.
columns:
  corpus:
    type: string
    comment: Name of the corpus.
  doc_id:
    type: string
    comment: The source's own id.
  purged_at:
    type: timestamp
    comment: When it was purged.
  run_id:
    type: string
    comment: Run that purged it.
