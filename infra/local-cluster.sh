#!/usr/bin/env bash
# Runs a command beside an S3 server, a Spark cluster of two workers and a Ray cluster of two nodes.
# They run in their own Linux namespaces, with only a loopback network, and stop with the command.
#
#   infra/local-cluster.sh ray job submit -- python "$PWD/jobs/train.py" -c CONFIG
#
# Spark is at spark://127.0.0.1:7077, and the bucket is s3://relpipe. It needs SeaweedFS's `weed`,
# iproute2, and Ray's dashboard (`pip install 'ray[default]'`).
set -euo pipefail

if [[ -z ${RELPIPE_CLUSTER:-} ]]; then
  python -c "from relpipe.engines import jars; [jars.fetch(each, jars.Progress()) for each in (jars.DELTA, jars.S3A)]"
  RELPIPE_CLUSTER=$(mktemp -d)
  export RELPIPE_CLUSTER
  trap 'rm -rf "$RELPIPE_CLUSTER"' EXIT
  unshare --map-root-user --net --pid --fork --kill-child --mount-proc "$0" "$@"
  exit
fi

work=$RELPIPE_CLUSTER
ip link set lo up
secret() { python -c "import secrets; print(secrets.token_hex(20))"; }
AWS_ACCESS_KEY_ID=$(secret) AWS_SECRET_ACCESS_KEY=$(secret) RAY_AUTH_TOKEN=$(secret)
export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true
export AWS_ENDPOINT_URL=http://127.0.0.1:8333 GLOO_SOCKET_IFNAME=lo
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
export RAY_API_SERVER_ADDRESS=http://127.0.0.1:8265
unset AWS_SESSION_TOKEN AWS_PROFILE RAY_ADDRESS RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER

logged() { "$@" >>"$work/log" 2>&1 || { tail -40 "$work/log" >&2 && false; }; }
mkdir "$work/s3"
logged weed server -s3 -ip=127.0.0.1 -dir="$work/s3" -master.volumeSizeLimitMB=256 -volume.max=0 \
  -master.port=9333 -volume.port=9340 -filer.port=9888 -master.telemetry=false &

# This file in its home folder keeps Ray from probing for cloud metadata.
echo 'provider: {type: local}' >"$work/ray_bootstrap_config.yaml"
ray_node() {
  HOME=$work logged ray start --num-cpus 1 --object-store-memory 200000000 "$@"
}
ray_node --head --node-ip-address 127.0.0.2 --dashboard-host 127.0.0.1 --temp-dir "$work/ray"
ray_node --address 127.0.0.2:6379 --node-ip-address 127.0.0.3 --dashboard-agent-listen-port 52366

logged python -c "
import s3fs
s3fs.S3FileSystem(config_kwargs={'retries': {'max_attempts': 12}}).mkdir('relpipe')"
"$(dirname "$0")/spark-standalone.sh" "$@"
