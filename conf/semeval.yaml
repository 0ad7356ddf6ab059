# SemEval-2010 Task 8. Point the paths at your copy. A tenth of train is held out for validation.
lake: lake
dataset:
  kind: sentences
  train: data/semeval2010/TRAIN_FILE.TXT
  test: data/semeval2010/TEST_FILE_FULL.TXT
