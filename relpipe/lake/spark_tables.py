"""The lake's Delta tables through Spark, for bulk reads and writes."""

import json
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from relpipe.lake.runs import Run
from relpipe.lake.schemas import table_schema


def spark_schema(table: str) -> StructType:
    return StructType.fromJson(table_schema(table).struct)


@dataclass(frozen=True)
class SparkTables:
    """Reads pin a version, and the run records every version read and written."""

    spark: SparkSession
    run: Run

    def read(self, table: str) -> DataFrame:
        reader = self.spark.read.format("delta").option("versionAsOf", self.run.pin(table))
        return reader.load(f"file://{self.run.lake.path(table)}")

    def read_parquet(self, file: Path) -> DataFrame:
        return self.spark.read.parquet(f"file://{file}")

    def replace(
        self, table: str, rows: DataFrame, partitions: list[str] | None = None, **notes: str
    ) -> None:
        """Replace the table, or some of its partitions, in one commit that holds `notes`."""
        schema = table_schema(table)
        writer = rows.select(schema.columns).write.format("delta").mode("overwrite")
        writer = writer.option("userMetadata", json.dumps({"run_id": self.run.run_id} | notes))
        if partitions is not None:
            # The config admits no quote in a corpus name.
            values = ", ".join(f"'{value}'" for value in partitions)
            writer = writer.option("replaceWhere", f"{schema.partition_by[0]} IN ({values})")
        writer.save(f"file://{self.run.lake.path(table)}")
        self.run.versions_written[table] = self.run.lake.version(table)
