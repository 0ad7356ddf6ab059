"""Saving figures."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.text import Text

from relpipe.errors import UserError


def save(figure: Figure, file: Path) -> None:
    """The file's suffix chooses the format: .png, .svg or .pdf."""
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # A $ in a user's text must not start a formula.
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(file, dpi=110)
    except (OSError, ValueError) as error:
        raise UserError(f"{file} cannot be written: {error}") from None
