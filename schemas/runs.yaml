comment: One row per run of a stage.
columns:
  run_id:
    type: string
    comment: Start time and a random suffix.
  stage:
    type: string
    comment: build-bags, train, score, tune, review, purge or maintain.
  status:
    type: string
    comment: succeeded, failed, interrupted or killed.
  error:
    type: string
    comment: Why the run failed.
  started_at:
    type: timestamp
    comment: When it began.
  seconds:
    type: double
    comment: How long it took.
  config:
    type: string
    comment: The config, as JSON, without spark.conf or credentials in URIs.
  counts:
    type: string
    comment: "JSON: what was read, used and dropped, by reason."
  timings:
    type: string
    comment: "JSON: seconds per step."
  versions_read:
    type: string
    comment: "JSON: the Delta version of each table read."
  versions_written:
    type: string
    comment: "JSON: the Delta version of each table written."
  model_id:
    type: string
    comment: Model trained or used.
