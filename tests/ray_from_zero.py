"""In a namespace with only loopback: a Ray cluster whose autoscaler may start the node in argv."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

from relpipe.engines.ray import ray_session
from relpipe.progress import SILENT

HEAD = "fffffffffffffffffffffffffffffffffffffffffffffffffff00000"  # as the stand-in provider has it
CLUSTER = {
    "cluster_name": "from-zero",
    "max_workers": 1,
    "provider": {
        "type": "external",  # As fake_multinode, it needs a file that Ray's wheel lacks.
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
        "launch_multiple": True,
        "head_node_id": HEAD,
    },
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "worker": {
            "resources": json.loads(sys.argv[1]) | {"object_store_memory": 100_000_000},
            "node_config": {},
            "max_workers": 1,
        },
    },
    "head_node_type": "ray.head.default",
    "auth": {},
    **{
        f"{step}_commands": [] for step in ("initialization", "setup", "head_setup", "worker_setup")
    },
    **{f"{node}_start_ray_commands": [] for node in ("head", "worker")},
    "file_mounts": {},
    "cluster_synced_files": [],
    "idle_timeout_minutes": 5,
}

Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
Path("cluster.json").write_text(json.dumps(CLUSTER))
os.environ.update(
    HOME=str(Path.cwd()),
    RAY_USAGE_STATS_ENABLED="0",
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(32),
    RAY_TMPDIR="/dev/shm",  # The namespace has its own.
    RAY_FAKE_CLUSTER="1",
    RAY_enable_autoscaler_v2="1",
)
start = "ray start --head --num-cpus 0 --include-dashboard false --autoscaling-config cluster.json"
subprocess.run(
    [*start.split(), "--object-store-memory", "100000000", "--node-ip-address", "127.0.0.2"],
    env=os.environ | {"RAY_CLOUD_INSTANCE_ID": HEAD, "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD},
    stdout=sys.stderr,
    check=True,
)
with ray_session("127.0.0.2:6379"):
    from relpipe.engines import ray_gpus

    ray_gpus._try_gpu = lambda: [ray_gpus.worker_device()]  # The node's GPU is only declared.
    Path("chosen").write_text(ray_gpus.workers_device("auto", 1, SILENT)[0])
