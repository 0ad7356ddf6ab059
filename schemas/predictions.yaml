comment: One row per sentence, with a marked entity pair, that a sentence model has labelled.
partition_by: [corpus]
columns:
  corpus:
    type: string
    comment: The corpus's name under score.corpora, or dataset for the test split.
  id:
    type: string
    comment: The sentence's id in its file, or else its line number.
  sentence:
    type: string
    comment: The sentence, without tags.
  head_start:
    type: integer
    comment: First code point of the head (e1) in sentence, from 0.
  head_end:
    type: integer
    comment: Code point after the head.
  tail_start:
    type: integer
    comment: First code point of the tail (e2).
  tail_end:
    type: integer
    comment: Code point after the tail.
  relation:
    type: string
    comment: The likeliest label, spelt as in the training set.
  score:
    type: double
    comment: The model's probability of that label.
  model_id:
    type: string
    comment: Model that labelled the sentence.
