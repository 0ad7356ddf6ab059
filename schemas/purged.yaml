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
  digest:
    type: long
    comment: As in documents. A document with this content is excluded, under any id and in any corpus.
  is_positional:
    type: boolean
    comment: Whether the id was only a file name and line number. Such an id does not exclude other documents that later get it.
