"""A connection to Ray: embedded and closed to the network, or the cluster that the user names.

Ray reads some settings as it is imported, so import it only inside `ray_session`.
"""

import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from relpipe.engines.resources import usable_cores
from relpipe.engines.signals import handlers_restored
from relpipe.errors import UserError
from relpipe.progress import SILENT, Progress

_PACKAGE = Path(__file__).parent.parent
_REAL_HOME = "RELPIPE_REAL_HOME"


@contextmanager
def ray_session(
    address: str | None, min_cpus: int = 1, progress: Progress = SILENT
) -> Iterator[None]:
    """Connect to Ray for the duration of the block.

    Use the first available of: the caller's connection, the cluster at `address`, the cluster that
    `ray job submit` set in RAY_ADDRESS, and a new embedded Ray.
    """
    address = address or os.environ.get("RAY_ADDRESS")
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    progress.step("Starting Ray")
    if not address:
        _confine_ray()
    import ray

    with tempfile.TemporaryDirectory(prefix="relpipe-") as home:
        try:
            if address:
                with handlers_restored():
                    ray.init(
                        address=address,
                        runtime_env={"py_modules": [str(_PACKAGE)], "excludes": ["__pycache__"]},
                    )
            else:
                with handlers_restored(), _private_home(Path(home)):
                    ray.init(
                        address="local",
                        num_cpus=max(min_cpus, usable_cores()),
                        include_dashboard=False,
                        object_store_memory=200 << 20,  # Data goes through files, not the store.
                        logging_level=logging.ERROR,
                        log_to_driver=False,
                    )
            yield
        except ConnectionError as error:
            raise UserError(f"no Ray cluster answers at {address}: {error}") from None
        finally:
            ray.shutdown()
            os.environ.pop(_REAL_HOME, None)


def is_embedded() -> bool:
    return _REAL_HOME in os.environ


def restore_home() -> None:
    """In a worker of an embedded Ray, go back to the user's own home folder."""
    if is_embedded():
        os.environ["HOME"] = os.environ[_REAL_HOME]


@cache
def _confine_ray() -> None:
    """Bind Ray to loopback with a token. By default it opens unauthenticated external ports."""
    if "ray" in sys.modules:
        raise UserError(
            "Ray is already imported, so relpipe cannot start it on loopback alone; "
            "import it later, call ray.init() yourself, or set train.ray_address"
        )
    os.environ.update(
        RAY_USAGE_STATS_ENABLED="0",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # This makes the node's address loopback.
        GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
        NCCL_SOCKET_IFNAME="lo",
        RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO="0",
    )


@contextmanager
def _private_home(home: Path) -> Iterator[None]:
    """Give Ray's daemons a temporary HOME, with a config that stops their cloud metadata probes."""
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update({_REAL_HOME: str(Path.home()), "HOME": str(home)})
    try:
        yield
    finally:
        restore_home()
