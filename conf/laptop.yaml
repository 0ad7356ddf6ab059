# One machine: Spark and Ray start by themselves, and stop when the command ends.
lake: ../examples/geography/lake
corpus:
  paths: [../examples/geography/corpus.jsonl]
kb:
  triples: ../examples/geography/triples.tsv
  entities: ../examples/geography/entities.tsv
spark:
  master: local[*]              # local[2] leaves the other cores free
  conf:
    spark.driver.memory: 4g
