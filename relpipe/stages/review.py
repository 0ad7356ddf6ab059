"""Review: facts ─► a spreadsheet ─► verdicts ─► facts, calibration and the next training."""

from collections.abc import Sequence
from pathlib import Path

from relpipe.config import Config
from relpipe.curation.review_sheet import facts_to_review, write_sheet
from relpipe.curation.selection import require_among, require_scored
from relpipe.curation.verdicts import audit_of, read_verdicts
from relpipe.errors import UserError
from relpipe.lake.runs import Run
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress

MAX_FACTS = 100_000


def export_review(
    config: Config,
    file: Path,
    limit: int = 200,
    relation: str | None = None,
    corpus: str | None = None,
    audit: bool = False,
) -> int:
    """Write facts to an .xlsx or .csv file, and return their number.

    These are the facts most worth reviewing or, for an `audit`, a random sample of accepted facts.
    """
    if file.suffix.lower() not in (".xlsx", ".csv"):
        raise UserError(f"{file}: the name must end with .xlsx or .csv")
    if file.exists():
        raise UserError(f"{file} exists, and may hold verdicts; import or delete it first")
    if not 1 <= limit <= MAX_FACTS:
        raise UserError(f"--limit must be from 1 to {MAX_FACTS:,}")
    lake = Lake.upgraded(config.lake)
    require_scored(lake)
    require_among("--relation", relation, lake, "SELECT relation FROM relation_metrics")
    require_among("--corpus", corpus, lake, "SELECT DISTINCT corpus FROM documents")
    facts = facts_to_review(lake, limit, relation, corpus, audit)
    write_sheet(facts, file, audit)
    return len(facts)


def import_review(config: Config, paths: Sequence[str], progress: Progress = SILENT) -> Run:
    """Store the verdicts, and carry them through to `facts` and `examples` at once."""
    verdicts, lake = read_verdicts(paths), Lake.upgraded(config.lake)
    # Imported here, so that an export or a mistake in the file does not wait for Spark and torch.
    from relpipe.labelled.kind import stored_kind
    from relpipe.lake.spark_tables import writing
    from relpipe.scoring.refreshing import refresh
    from relpipe.scoring.reviews import add_reviews, count_moved

    with writing(lake, "review", config, progress) as tables:
        with tables.timed("Storing the verdicts"):
            add_reviews(tables, verdicts, config)
        before = tables.read("facts")
        refresh(tables, stored_kind(tables, config))
        tables.run.counts["moved"] = count_moved(before, tables.read("facts"))
        tables.run.counts["audit"] = audit_of(verdicts)
    return tables.run
