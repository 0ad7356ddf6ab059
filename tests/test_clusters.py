"""Real Spark and Ray clusters and a real S3 server, on loopback in a network namespace."""

import json
import os
import subprocess

import kubernetes_validate
import pytest
import yaml
from servers import PATH, can_confine, confined, needs, run
from support import ROOT

from relpipe.config import load_config
from relpipe.engines import jars


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    stand_in = folder / "nvidia-smi"
    stand_in.write_text("#!/bin/sh\nprintf '3\\n5\\n'\n")
    stand_in.chmod(0o755)
    gpus = "-Dspark.worker.resource.gpu"
    env = os.environ | {
        "PATH": f"{folder}{os.pathsep}{PATH}",
        "SPARK_WORKER_OPTS": f"{gpus}.amount=2 {gpus}.discoveryScript={ROOT}/conf/find-gpus.sh",
        "RAY_OVERRIDE_RESOURCES": '{"GPU": 2}',
    }
    script = [ROOT / "infra/local-cluster.sh", "python", ROOT / "tests/cluster_jobs.py", "found"]
    done = subprocess.run(script, cwd=folder, env=env, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stderr[-8000:]
    return json.loads((folder / "found").read_text())


@needs("weed", "ip", "unshare")
@pytest.mark.spark
@pytest.mark.ray
@pytest.mark.slow
class TestOnClusters:
    def test_the_three_jobs_fill_a_lake_on_s3(self, cluster):
        stages = ["build-bags", "train", "score", "score", "maintain"]
        assert [(r["stage"], r["status"]) for r in cluster["runs"]] == [
            (s, "succeeded") for s in stages
        ]
        assert len(json.loads(cluster["runs"][1]["counts"])["bags_per_worker"]) == 2
        assert sum(fact["in_kb"] for fact in cluster["facts"]) > 100
        assert ("peru", "lima") in [(f["head_id"], f["tail_id"]) for f in cluster["extracted"]]
        assert not cluster["started_spark_again"]

    def test_the_secret_key_is_in_no_file_and_no_output(self, cluster):
        assert not cluster["secret_leaked"]

    def test_a_dead_holders_lease_runs_out(self, cluster):
        assert cluster["waited_for_dead_holder"] > 2

    def test_a_spark_task_picks_its_assigned_gpu_with_the_code_that_was_sent(self, cluster):
        for address, device, code in cluster["spark"]:
            assert (address in ("3", "5"), device) == (True, f"cuda:{address}")
            assert not code.startswith(str(ROOT))

    def test_a_ray_worker_picks_its_assigned_gpu(self, cluster):
        assert len({(node, gpu) for node, gpu, _, _ in cluster["ray"]}) == 2
        for _, gpu, visible, device in cluster["ray"]:
            assert visible.split(",")[int(device.removeprefix("cuda:"))] == gpu


@needs("weed")
@can_confine()
@pytest.mark.spark
@pytest.mark.slow
def test_a_profiles_role_and_endpoint_serve_all_three_s3_clients(tmp_path):
    for library in jars.needed_for("s3://"):
        jars.fetch(library, jars.Progress())
    found = json.loads(run(*confined(), "python", ROOT / "tests/s3_role.py", cwd=tmp_path).stdout)
    assert found["bags"] == 746
    assert "aws-sdk-java" in found["clients"]


@pytest.mark.parametrize("file", sorted(ROOT.glob("conf/*.yaml")), ids=lambda file: file.name)
def test_each_profile_is_a_valid_config(file):
    assert load_config(file).lake


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("infra/kubernetes/*")), ids=lambda file: file.name
)
def test_the_manifests_fit_the_kubernetes_schemas(file):
    for manifest in yaml.safe_load_all(file.read_text()):
        parts = [manifest]
        if manifest["kind"] == "RayCluster":  # KubeRay's own schema needs its operator.
            groups = [manifest["spec"]["headGroupSpec"], *manifest["spec"]["workerGroupSpecs"]]
            parts = [group["template"] | {"apiVersion": "v1", "kind": "Pod"} for group in groups]
        elif manifest["kind"] == "ConfigMap":
            parts.append(yaml.safe_load(manifest["data"]["executor.yaml"]))
        for part in parts:
            kubernetes_validate.validate(part, "1.34", strict=True)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(command, marks=needs(command[0]), id=command[0])
        for command in (
            ["docker-compose", "-f", "infra/compose.yaml", "--profile", "jobs", "config"],
            ["hadolint", "infra/Dockerfile"],
            ["shellcheck", *map(str, [*ROOT.glob("*/*.sh"), ROOT / ".ci/run"])],
        )
    ],
)
def test_each_tool_accepts_its_files(command):
    secrets = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "RAY_AUTH_TOKEN"), "x")
    env = os.environ | secrets | {"PATH": PATH}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
