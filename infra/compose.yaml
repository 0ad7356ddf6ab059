# Spark, Ray and S3 storage on one machine. No port is published. First set the variables
# AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and RAY_AUTH_TOKEN to values of your choice, then:
#   docker compose -f infra/compose.yaml up --detach --build
#   docker compose -f infra/compose.yaml run --rm driver relpipe run -c /opt/relpipe/conf/cluster.yaml
# The inputs are the example's, or those in the folder that the variable DATA names.
name: relpipe

x-credentials: &credentials
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?choose one}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose one}

x-node: &node
  image: relpipe
  init: true
  shm_size: 2gb
  environment:
    <<: *credentials
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_REGION: us-east-1
    AWS_EC2_METADATA_DISABLED: "true"
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?choose one}
  configs:
    - {source: ray-provider, target: /home/relpipe/ray_bootstrap_config.yaml}

services:
  storage:
    image: chrislusf/seaweedfs:4.18
    command: server -s3 -dir=/data -master.telemetry=false
    environment: *credentials
    volumes: [storage:/data]

  spark:
    <<: *node
    build: {context: .., dockerfile: infra/Dockerfile}
    command: spark-class org.apache.spark.deploy.master.Master --host spark

  spark-worker:
    <<: *node
    command: spark-class org.apache.spark.deploy.worker.Worker --cores 4 --memory 4g --work-dir work spark://spark:7077
    deploy: {replicas: 2}
    depends_on: [spark]

  ray:
    <<: *node
    command: ray start --block --head --port 6379 --dashboard-host 0.0.0.0

  ray-worker:
    <<: *node
    command: ray start --block --address ray:6379
    depends_on: [ray]

  # Makes the bucket that conf/cluster.yaml reads, and copies the inputs into it.
  inputs:
    <<: *node
    profiles: [jobs]
    command:
      - python
      - -c
      - |
        import s3fs
        storage = s3fs.S3FileSystem(config_kwargs={"retries": {"max_attempts": 12}})
        storage.makedirs("relpipe", exist_ok=True)
        storage.put("/data/", "relpipe/inputs/", recursive=True)
    volumes: ["${DATA:-../examples/geography}:/data:ro"]
    depends_on: [storage]

  # A Ray driver must run on a node of the cluster, so this container joins with no CPUs.
  driver:
    <<: *node
    profiles: [jobs]
    entrypoint: [bash, -c, 'ray start --address ray:6379 --num-cpus 0 >&2 && exec "$$@"', driver]
    depends_on:
      inputs: {condition: service_completed_successfully}
      spark-worker: {condition: service_started}
      ray-worker: {condition: service_started}

configs:
  ray-provider:
    content: "provider: {type: local}" # stops Ray from probing for cloud metadata

volumes:
  storage:
