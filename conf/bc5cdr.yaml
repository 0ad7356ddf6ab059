# Chemicals that induce diseases, from the published PubTator files and their own mentions.
lake: lake
corpus:
  paths: &known
    - data/bc5cdr/CDR_TrainingSet.PubTator.txt.gz
    - data/bc5cdr/CDR_DevelopmentSet.PubTator.txt.gz
kb:
  triples: *known
  entities: *known
  relations: bc5cdr-relations.tsv
bags:
  window: 3                   # many facts' entities never share a sentence
  max_entities: 20
  test_share: 0               # the test documents are held out instead
  valid_share: 0.15
score:
  min_score: 0.05
  corpora:
    test: {paths: data/bc5cdr/CDR_TestSet.PubTator.txt.gz}
