"""The command line. It imports nothing heavy until a command needs it."""

import errno
import logging
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from relpipe.cli.arguments import parse
from relpipe.cli.terminal import printable
from relpipe.errors import UserError, without_secrets

_STORAGE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


class _Interruption:
    """Ctrl-C, or a scheduler's SIGTERM. Either stops the engines and records the run."""

    def __init__(self) -> None:
        self.happened = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def _handle(self, *_: object) -> NoReturn:
        self.happened = True
        logging.disable()  # Py4J would log the traceback of the call that is cut short.
        raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    interruption = _Interruption()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands = import_module(f"relpipe.cli.{options.group}")
        getattr(commands, options.command.replace("-", "_"))(options)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        # An engine that is interrupted may turn that into an error of its own.
        if interruption.happened or isinstance(error, KeyboardInterrupt):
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
