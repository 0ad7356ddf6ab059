comment: One row for each of a fact's best few sentences.
columns:
  head_id:
    type: string
    comment: Head entity of the fact.
  relation:
    type: string
    comment: Relation of the fact.
  tail_id:
    type: string
    comment: Tail entity of the fact.
  corpus:
    type: string
    comment: Corpus of the sentence.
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
    comment: How strongly this sentence alone states the fact, from 0 to 1.
  rank:
    type: integer
    comment: Rank among the fact's sentences, from 1. Sentences that the checker read come first, ordered by stated, then the rest by weight.
  stated:
    type: double
    comment: The checker's probability that the sentence states the fact; null if the checker has not read the sentence.
