"""The command line. It imports nothing heavy until a command needs it."""

import errno
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from relpipe.cli.arguments import parse
from relpipe.cli.terminal import printable
from relpipe.engines.signals import interrupt_on_signals, is_interruption
from relpipe.errors import UserError, without_secrets

_STORAGE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    interrupt_on_signals()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands = import_module(f"relpipe.cli.{options.group}")
        getattr(commands, options.command.replace("-", "_"))(options)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        if is_interruption(error):
            _stop("interrupted", 128 + signal.SIGINT)
        if isinstance(error, UserError):
            _stop(str(error), 2)
        if fault := _storage_fault(error):
            _stop(fault, 1)
        if not isinstance(error, BrokenPipeError):  # as after `| head`
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)


def _storage_fault(error: BaseException) -> str | None:
    """Spark, Ray and delta-rs each wrap the system's error, but all of them quote its words."""
    text = "".join(traceback.format_exception(error))
    for words in filter(text.__contains__, map(os.strerror, _STORAGE_FAULTS)):
        place = getattr(error, "filename", None)
        return f"{words}{f': {place}' if place else ''}. Mend that, and run the command again"
    return None


def _stop(message: str, status: int) -> NoReturn:
    lines = map(printable, without_secrets(message).split("\n"))
    print("relpipe:", "\n".join(lines), file=sys.stderr)
    sys.exit(status)
