# CPU clusters, with the lake and the inputs on S3. The host names are those of infra/compose.yaml.
# Credentials come from AWS_* variables on every machine, never from this file.
lake: s3://relpipe/lake
corpus:
  paths: [s3://relpipe/inputs/corpus.jsonl]
kb:
  triples: s3://relpipe/inputs/triples.tsv
  entities: s3://relpipe/inputs/entities.tsv
train:
  workers: 2
  device: cpu                   # auto would first ask the cluster for a GPU
  ray_address: auto
spark:
  master: spark://spark:7077    # spark-submit's --master overrides this
  conf:
    spark.executor.memory: 4g
    spark.executor.memoryOverhead: 4g   # a Python worker takes about 1 GB
    spark.executor.cores: 4
    spark.sql.adaptive.coalescePartitions.initialPartitionNum: 1000
