"""The options that commands share: the config, and `--json`."""

import json
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from relpipe.config import Config, load_config


def config_of(options: Namespace) -> Config:
    return load_config(options.config, options.overrides)


def show(figures: Any, to_read: Callable[[Any], None], options: Namespace) -> None:
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        to_read(figures)
