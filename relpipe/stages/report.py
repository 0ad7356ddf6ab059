"""Report: the state of the lake as one HTML page."""

from pathlib import Path

from relpipe.config import Config
from relpipe.curation.files import text_file
from relpipe.curation.selection import require_scored
from relpipe.errors import UserError
from relpipe.lake.tables import Lake
from relpipe.report.page import render

MAX_FACTS = 20_000


def report(config: Config, file: Path | None = None, n_facts: int = 1000) -> Path:
    if not 1 <= n_facts <= MAX_FACTS:
        raise UserError(f"--facts must be from 1 to {MAX_FACTS:,}; `relpipe export` gives all")
    lake = Lake.upgraded(config.lake)
    require_scored(lake)
    file = file or lake.reports / "report.html"
    with text_file(file) as page:
        page.write(render(lake, n_facts))
    return file
