"""Report: the state of the lake as one HTML page."""

from pathlib import Path

from relpipe.config import Config
from relpipe.curation.files import text_file
from relpipe.curation.protection import require_replaceable
from relpipe.errors import UserError
from relpipe.lake.tables import Lake
from relpipe.report.page import render

MAX_FACTS = 20_000


def report(config: Config, file: Path | None = None, n_facts: int = 1000) -> Path:
    if not 1 <= n_facts <= MAX_FACTS:
        raise UserError(f"--facts must be from 1 to {MAX_FACTS:,}; `relpipe export` gives all")
    require_replaceable(config, file)
    lake = Lake.upgraded(config.lake)
    file, content = file or lake.reports / "report.html", render(lake, n_facts)
    with text_file(file) as page:
        page.write(content)
    return file
