comment: One row per (head, relation, tail) that scores at least score.min_score in some corpus, or that a reviewer confirmed.
columns:
  head_id:
    type: string
    comment: Head entity.
  head_name:
    type: string
    comment: The head's main name.
  relation:
    type: string
    comment: Relation from head to tail.
  tail_id:
    type: string
    comment: Tail entity.
  tail_name:
    type: string
    comment: The tail's main name.
  score:
    type: double
    comment: The model's confidence, from 0 to 1, in the corpus where it is highest.
  in_kb:
    type: boolean
    comment: Whether the KB already holds this fact.
  seen_in_training:
    type: boolean
    comment: Whether the model was trained on this entity pair, with any relation or with none (NA).
  n_docs:
    type: long
    comment: Documents with a sentence that names the pair, in the corpora that give the fact. Copies of a sentence count once.
  model_id:
    type: string
    comment: Model that scored the fact.
  probability:
    type: double
    comment: The probability that both entities are linked correctly and that the first evidence sentence states the fact.
  support:
    type: double
    comment: The weight of the first evidence sentence (see evidence.weight).
  accepted:
    type: boolean
    comment: The reviewer's verdict if there is one. Otherwise, whether probability reaches the threshold and support reaches score.min_support.
  verdict:
    type: boolean
    comment: Whether a reviewer judged the fact true; null if it is unreviewed.
  conflict:
    type: string
    comment: For a single-valued relation, kb if the KB gives the head another tail, facts if another accepted fact does; else null.
  first_run_id:
    type: string
    comment: Run that first found the fact.
  checked:
    type: double
    comment: The checker's probability that the first evidence sentence states the fact; null if the checker has not read that sentence.
  log_odds:
    type: double
    comment: The log-odds that probability is computed from, before the correction from reviews.
  rival:
    type: double
    comment: For a single-valued relation, the highest probability among the facts that conflict with this one.
  outweighed_by:
    type: string
    comment: Another relation of the pair that the first evidence sentence states more clearly, which lowers probability; else null.
  head_is_new:
    type: boolean
    comment: Whether the head is a new entity, which the KB lacks.
  tail_is_new:
    type: boolean
    comment: Whether the tail is a new entity.
