comment: The model's raw output, kept so that a run rescores only what changed. One row per corpus, fact and each of the fact's best sentences.
columns:
  corpus:
    type: string
    comment: Corpus that was scored.
  head_id:
    type: string
    comment: Head entity.
  relation:
    type: string
    comment: Relation from head to tail, as the model gave it.
  tail_id:
    type: string
    comment: Tail entity.
  score:
    type: double
    comment: The pair's score for the relation in this corpus.
  doc_id:
    type: string
    comment: Document of the sentence.
  sentence_id:
    type: long
    comment: The sentence's row in sentences.
  sentence:
    type: string
    comment: The sentence as written.
  head_start:
    type: integer
    comment: First code point of the head in sentence, from 0.
  head_end:
    type: integer
    comment: Code point after the head.
  tail_start:
    type: integer
    comment: First code point of the tail.
  tail_end:
    type: integer
    comment: Code point after the tail.
  weight:
    type: double
    comment: How strongly this sentence alone states the fact, from 0 to 1. It is 0 if the sentence is negated, or has the opposite direction.
  head_type:
    type: string
    comment: The type of the head's mention, if the source gives one.
  tail_type:
    type: string
    comment: The type of the tail's mention, if the source gives one.
