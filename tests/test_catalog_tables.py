"""A corpus and a KB that are tables of Spark's catalog."""

import pytest
from support import DEMO, sql

from relpipe import Pipeline, UserError
from relpipe.config import load_config
from relpipe.stages.build_bags import build_bags
from relpipe.stages.check import check

pytestmark = [pytest.mark.spark, pytest.mark.ray]

KB = {"triples": "table://atlas.triples", "entities": "table://atlas.entities"}


@pytest.fixture(scope="module")
def inputs(spark, tmp_path_factory):
    spark.sql(f"CREATE SCHEMA atlas LOCATION '{tmp_path_factory.mktemp('atlas')}'")
    pages = spark.read.json(str(DEMO / "corpus.jsonl")).withColumnRenamed("text", "page.text")
    pages.write.saveAsTable("atlas.pages")
    for name in ("triples", "entities"):
        spark.read.csv(str(DEMO / f"{name}.tsv"), sep="\t", header=True).write.saveAsTable(
            f"atlas.{name}"
        )
    yield {"corpus": {"paths": "table://atlas.pages", "columns": {"text": "page.text"}}, "kb": KB}
    spark.sql("DROP SCHEMA atlas CASCADE")


def test_tables_give_the_bags_of_files_and_only_new_rows_are_linked(
    spark, inputs, demo_run, tmp_path
):
    pipeline = Pipeline(inputs | {"lake": str(tmp_path / "lake")})
    pipeline.build_bags()
    bags = "SELECT * FROM bags ORDER BY head_id, tail_id"
    assert sql(tmp_path, bags) == sql(demo_run[0], bags)

    spark.sql("INSERT INTO atlas.pages (id, `page.text`) VALUES ('new', 'Cusco is in Peru.')")
    assert build_bags(pipeline.config).counts["corpus.main"]["changes"]["linked"] == 1


def test_check_samples_tables(inputs):
    found = {each["input"]: each for each in check(load_config(inputs))["inputs"]}
    assert (found["kb.triples"]["records"], found["kb.entities"]["records"]) == (288, 243)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("corpus.paths=table://atlas.absent", "corpus: table://atlas.absent cannot be read"),
        ("corpus.columns.text=words", "table://atlas.pages: no column words among"),
        ("kb.relations=table://atlas.triples", "kb.relations must be a file, not a table"),
    ],
)
def test_a_table_that_cannot_be_used_is_named(inputs, override, message):
    with pytest.raises(UserError, match=message):
        check(load_config(inputs, [override]))
