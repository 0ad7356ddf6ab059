#!/usr/bin/env bash
# Runs a command against a standalone Spark cluster of two workers on loopback, then stops it.
#
#   infra/spark-standalone.sh spark-submit --master spark://127.0.0.1:7077 jobs/build_bags.py -c CONFIG
set -euo pipefail

export SPARK_LOCAL_IP=127.0.0.1
work=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$work"' EXIT

start() {
  spark-class "$1" --host 127.0.0.1 --webui-port 0 "${@:2}" >>"$work/log" 2>&1 &
  daemons+=($!)
}

SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false start org.apache.spark.deploy.master.Master --port 7077
for worker in 1 2; do
  start org.apache.spark.deploy.worker.Worker --cores 1 --memory 2g --work-dir "$work/$worker" spark://127.0.0.1:7077
done
"$@"
