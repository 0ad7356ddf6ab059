comment: One row per sentence that mentions an entity.
partition_by: [corpus]
columns:
  corpus:
    type: string
    comment: Name of the corpus.
  doc_id:
    type: string
    comment: Document that holds the sentence.
  sentence_id:
    type: long
    comment: Hash of corpus, doc_id, position and span.
  position:
    type: integer
    comment: Number of the sentence in its document, from 0.
  span:
    type: integer
    comment: Number of consecutive sentences in this row. Above 1 only with bags.window, for pairs that no shorter passage contains.
  text:
    type: string
    comment: The sentence as written.
  mentions:
    type: [{entity_id: string, char_start: integer, char_end: integer}]
    comment: Linked mentions. Offsets count code points of text from 0, and the end is exclusive.
  pairs:
    type: [{head: integer, tail: integer}]
    comment: The ordered pairs to train on and score, as indices into mentions, from 0.
  skipped:
    type: string
    comment: Why the sentence joins no bag (one_entity, too_many_entities, too_long, no_pair, duplicate or labelled), or null if it does.
  digest:
    type: long
    comment: Hash of text and mentions, used to find duplicates.
  types:
    type: [string]
    comment: The type of each mention, where the source gives types; else empty.
