comment: One row per (head, relation, tail) that scores at least score.min_score in some corpus.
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
