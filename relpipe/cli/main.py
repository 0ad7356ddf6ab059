"""The command line. It imports nothing heavy until a command needs it."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from relpipe.cli.arguments import parse
from relpipe.errors import UserError, without_secrets


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    # A scheduler's SIGTERM stops the engines and records the run, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    commands = import_module(f"relpipe.cli.commands.{options.group}")
    try:
        getattr(commands, options.command.replace("-", "_"))(options)
        sys.stdout.flush()
    except UserError as error:
        print(f"relpipe: {without_secrets(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("relpipe: interrupted", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)
