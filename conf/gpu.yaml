# GPU clusters, as in infra/kubernetes. Credentials come from AWS_* variables on every machine.
lake: s3://relpipe/lake
corpus:
  paths: [s3://relpipe/inputs/corpus]
kb:
  triples: s3://relpipe/inputs/triples.tsv
  entities: s3://relpipe/inputs/entities.tsv
model:
  settings: {batch_size: 1024}
train:
  workers: 4                    # one per GPU
  device: gpu
spark:
  processes_per_gpu: 2          # The other tasks hand their batches to these.
  conf:                         # Local Spark ignores the GPU requests.
    spark.executor.memory: 16g
    spark.executor.memoryOverhead: 24g
    spark.executor.cores: 8
    spark.executor.resource.gpu.amount: 1
    spark.executor.resource.gpu.discoveryScript: /opt/relpipe/conf/find-gpus.sh
    spark.task.resource.gpu.amount: 0.125   # One core cannot feed a GPU, so eight tasks share it.
    spark.sql.adaptive.coalescePartitions.initialPartitionNum: 4000
