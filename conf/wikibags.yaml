# The benchmark of docs/results.md. Point the paths at your copy of the data.
lake: lake
dataset:
  kind: bags
  train: data/wikibags/train.jsonl.gz
  valid: data/wikibags/valid.jsonl.gz
  test: data/wikibags/test.jsonl.gz
model:
  vectors: data/glove/glove.6B.50d.trimmed.txt.gz
  settings:
    kb_coverage: 1    # AUC is measured against the KB, so treat facts that it lacks as false
checker:
  model: none
