"""Somewhere for compiled kernels where the home folder is read-only, as on YARN."""

import os
import sys
import tempfile
from pathlib import Path

_PACKAGE = Path(__file__).parent


def find_room_for_kernels() -> None:
    """Numba raises an error as a cached function is defined, if it has nowhere to write."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  Path.home raises if there is none.
    if not _can_write(Path(os.environ.get("TRITON_HOME") or home, ".triton")):
        os.environ["TRITON_HOME"] = _private_folder()
    own_cache = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache", "numba")
    if not (_can_write(own_cache) or _can_write(_PACKAGE / "text" / "__pycache__")):
        os.environ.setdefault("NUMBA_CACHE_DIR", _private_folder())
        if "numba" in sys.modules:
            sys.modules["numba"].config.reload_config()


def _can_write(folder: Path) -> bool:
    nearest = next(filter(os.path.exists, [folder, *folder.absolute().parents]))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _private_folder() -> str:
    """One user's workers share it. Its files are run as code, so nobody else may have made it."""
    folder = Path(tempfile.gettempdir(), f"relpipe-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    is_private = found.st_uid == os.getuid() and not found.st_mode & 0o077
    return str(folder) if is_private else tempfile.mkdtemp(prefix="relpipe-kernels-")
