comment: One row per (head, relation, tail) that scores at least score.min_score in some corpus, or that a reviewer confirmed.
columns:
  head_id:
    type: string
    comment: Head entity.
  head_name:
    type: string
    comment: Its main name.
  relation:
    type: string
    comment: Relation from head to tail.
  tail_id:
    type: string
    comment: Tail entity.
  tail_name:
    type: string
    comment: Its main name.
  score:
    type: double
    comment: The model's confidence, from 0 to 1, in the corpus where it is highest.
  in_kb:
    type: boolean
    comment: Whether the KB already holds this fact.
  seen_in_training:
    type: boolean
    comment: Whether the model was trained on this pair's bag, with any label or as NA.
  n_docs:
    type: long
    comment: Documents with a sentence that names the pair, in the corpora that give the fact. Copies of a sentence count once.
  model_id:
    type: string
    comment: Model that scored it.
  probability:
    type: double
    comment: The chance that both entities are rightly linked and that its first sentence states it.
  support:
    type: double
    comment: The weight of its first sentence.
  accepted:
    type: boolean
    comment: The verdict if there is one; else whether probability reaches the threshold and support reaches score.min_support.
  verdict:
    type: boolean
    comment: What a reviewer found, or null.
  conflict:
    type: string
    comment: For a single-valued relation, kb if the KB gives the head another tail, facts if another accepted fact does; else null.
  first_run_id:
    type: string
    comment: Run that first found it.
  checked:
    type: double
    comment: The checker's verdict on its first sentence, from 0 to 1; null if it has not read it.
  log_odds:
    type: double
    comment: The log-odds behind probability, before reviews correct them.
  rival:
    type: double
    comment: For a single-valued relation, the highest probability of another fact that could take its place.
  outweighed_by:
    type: string
    comment: Another relation of the pair that its first sentence states more clearly, which lowers its probability; else null.
