"""Keeping outputs from replacing the files that a user cannot get back."""

from contextlib import suppress
from pathlib import Path

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.formats.files import find_files

_WORKBOOKS = (".xlsx", ".xls", ".ods")
_HEADER_BYTES = 4096


def require_replaceable(config: Config, *outputs: Path | None) -> None:
    for file in (file for file in outputs if file and file.is_file()):
        if _is_input(file, config):
            raise UserError(f"{file} is one of the config's inputs; choose another name")
        if _may_be_a_review_sheet(file):
            raise UserError(f"{file} may hold verdicts; choose another name, or delete it first")


def _is_input(file: Path, config: Config) -> bool:
    for path in config.input_paths():
        with suppress(UserError, OSError):  # An input that is missing cannot be this file.
            if "://" not in path.removeprefix("file://") and any(
                file.samefile(each.uri.removeprefix("file://")) for each in find_files([path], "")
            ):
                return True
    return False


def _may_be_a_review_sheet(file: Path) -> bool:
    """An export also has a column `verdict`, but unlike a sheet it has `first_run_id`."""
    if file.suffix.lower() not in (".csv", ".tsv"):
        return file.suffix.lower() in _WORKBOOKS
    with file.open("rb") as stream:
        header = stream.read(_HEADER_BYTES).lower()
    return b"verdict" in header and b"first_run_id" not in header
