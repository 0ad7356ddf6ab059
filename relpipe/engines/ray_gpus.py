"""Whether Ray's workers can compute on GPUs. Import this only inside `ray_session`."""

import time

import ray
from ray.autoscaler.v2.sdk import get_cluster_status

from relpipe.engines.ray import is_embedded, restore_home
from relpipe.engines.resources import gpu_at
from relpipe.errors import UserError
from relpipe.models.devices import CPU, best_device, described
from relpipe.progress import Progress

_AUTOSCALER_SECONDS = 20  # It looks for new demand every 5.


def workers_device(wanted: str, workers: int, progress: Progress) -> list[str]:
    """What `described` says of the device that workers will use. `wanted` is auto, cpu or gpu."""
    if wanted == "cpu":
        return [CPU]
    description = _tried_on_a_worker(wanted == "gpu", progress)
    if description[0] == CPU:
        if wanted == "gpu":
            refusal = "train.device is gpu, but there is no GPU that torch can use"
            raise UserError(". ".join([refusal, *description[1:]]))
    elif is_embedded() and _gpus() < workers:  # A cluster may grow, but this would wait for ever.
        raise UserError(f"train.workers is {workers}, but torch can use {_gpus()} GPUs here")
    return description


def worker_device() -> str:
    assigned = ray.get_gpu_ids()
    return gpu_at(str(assigned[0])) if assigned else "cpu"


def _tried_on_a_worker(insist: bool, progress: Progress) -> list[str]:
    """Ray counts cards that torch cannot use, and none on a cluster that has scaled to zero.

    The autoscaler does not say what it could start, so a task that needs a GPU has to find out.
    """
    if not _gpus():
        if is_embedded():
            return [CPU]
        progress.note("Asking the cluster to start a GPU")
    trial = ray.remote(num_gpus=1, num_cpus=0, max_calls=1)(_try_gpu).remote()
    hopeful_at = time.monotonic()
    while not ray.wait([trial], timeout=1)[0]:
        if insist or _gpus() or _is_growing():
            hopeful_at = time.monotonic()
        elif time.monotonic() - hopeful_at > _AUTOSCALER_SECONDS:
            ray.cancel(trial)
            return [CPU]
    try:
        return ray.get(trial)
    except ray.exceptions.TaskUnschedulableError:
        return [CPU]


def _try_gpu() -> list[str]:
    restore_home()
    return described(best_device(worker_device()))


def _gpus() -> int:
    return int(ray.cluster_resources().get("GPU", 0))


def _is_growing() -> bool:
    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    return bool(status.pending_launches or status.pending_nodes)
