"""Register: make the tables known by name in the catalog of the user's Spark."""

import re

from relpipe.config import Config
from relpipe.engines import jars
from relpipe.engines.spark import spark_session, with_catalog
from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES
from relpipe.lake.spark_tables import spark_uri
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress

_MENTIONS = """CREATE OR REPLACE VIEW {database}.mentions AS
SELECT corpus, doc_id, sentence_id, entity_id,
       substr(text, char_start + 1, char_end - char_start) AS surface, char_start, char_end
FROM (SELECT corpus, doc_id, sentence_id, text, inline(mentions)
      FROM {database}.sentences WHERE span = 1)"""


def statements(config: Config, database: str = "relpipe") -> list[str]:
    """Spark SQL that names the lake's own tables. It copies nothing and drops nothing."""
    if not re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)?", database, re.ASCII):
        raise UserError(
            f"--database {database}: use letters, digits and _, as NAME or CATALOG.NAME"
        )
    lake = Lake.upgraded(config.lake)
    tables = [
        f"CREATE TABLE IF NOT EXISTS {database}.{table} USING DELTA LOCATION "
        "'" + re.sub(r"['\\]", r"\\\g<0>", spark_uri(lake.path(table))) + "'"
        for table in TABLES
    ]
    return [f"CREATE SCHEMA IF NOT EXISTS {database}", *tables, _MENTIONS.format(database=database)]


def register(config: Config, database: str = "relpipe", progress: Progress = SILENT) -> None:
    """Register in your active session's catalog, or else in the metastore that Spark finds."""
    script, lake = statements(config, database), Lake.open(config.lake)
    with spark_session(with_catalog(config.spark), progress, jars.needed_for(lake.root)) as spark:
        progress.step("Registering the tables")
        for statement in script[:-1]:
            spark.sql(statement)
        for table in TABLES:
            detail = spark.sql(f"DESCRIBE DETAIL {database}.{table}").collect()[0]
            if detail.id != lake.table(table).metadata().id:
                raise UserError(f"{database}.{table} is another table; choose another --database")
        spark.sql(script[-1])
