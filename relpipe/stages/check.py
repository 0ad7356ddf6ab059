"""Check: sample the inputs, and say what a run would find or refuse."""

from contextlib import ExitStack
from typing import Any

from relpipe.config import Config
from relpipe.formats.dataset_files import dataset_files
from relpipe.formats.files import File, corpus_files, is_table
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.named_triples import entities_named_by
from relpipe.formats.records import Document, Entity, Instance, Marked, Relation, Triple
from relpipe.preview.linking import preview_linking
from relpipe.preview.omissions import (
    Headings,
    few_triple_warnings,
    headings_of,
    ignored_column_warnings,
)
from relpipe.preview.requirements import check_scoring_inputs, check_training_inputs, is_marked
from relpipe.preview.sample import Sample, take_sample
from relpipe.preview.splits import preview_splits
from relpipe.progress import SILENT, Progress
from relpipe.text.entities import merge_entities

_TEXT_BYTES = 8 << 20
_TABLE_BYTES = 100 << 20
_FILES_FOR_HEADINGS = 20  # of each input


def check(config: Config, progress: Progress = SILENT) -> dict[str, Any]:
    """Raises what a run would raise on the sample, and writes nothing."""
    check_training_inputs(config)
    check_scoring_inputs(config)
    progress.step("Sampling the inputs")
    with ExitStack() as engines:
        return _sampled(config, engines)


def _sampled(config: Config, engines: ExitStack) -> dict[str, Any]:
    inputs = []
    tables: list[Headings] = []

    def sample(
        key: str, files: list[File], record: type, format_name: str | None, size: int = _TABLE_BYTES
    ) -> Sample:
        if any(is_table(file.uri) for file in files):
            files = _with_rows_of_tables(files, record, config, engines)
        taken = take_sample(key, files, record, format_name, config.max_reject_share, size)
        inputs.append(taken.description)
        if record in (Document, Triple, Entity):
            tables.extend(headings_of(taken.files[:_FILES_FOR_HEADINGS], record, format_name))
        return taken

    if dataset := config.dataset:
        splits = {
            split: sample(
                f"dataset.{split}", dataset_files(dataset, split), Instance, dataset.format
            ).rows
            for split in dataset.splits()
        }
        found = preview_splits(splits, config.kind)
    else:
        assert config.kb and config.corpus
        kb, corpus = config.kb, config.corpus
        documents = sample("corpus", corpus_files(corpus), Document, corpus.format, _TEXT_BYTES)
        triples, share_of_kb, *_ = sample("kb.triples", kb_files(kb, "triples"), Triple, kb.format)
        if kb.entities:
            records = sample("kb.entities", kb_files(kb, "entities"), Entity, kb.format).rows
        else:
            ids = triples["head_id"].to_pylist() + triples["tail_id"].to_pylist()
            records = entities_named_by(ids)
        relations = read_relations(kb)
        tables.extend(headings_of(kb_files(kb, "relations"), Relation, None))
        found = preview_linking(documents.rows, merge_entities(records), triples, relations, config)
        if share_of_kb == 1:  # A relation's triples may all be in the part that was not read.
            phrased = {each.name for each in relations if each.phrase}
            phrased |= {name for name, each in config.relations.items() if each.phrase}
            n_triples = {row["relation"]: row["kb_facts"] for row in found["relations"]}
            found["warnings"] += few_triple_warnings(n_triples, phrased)

    for name, other in config.score.corpora.items():
        sample(
            f"score.corpora.{name}",
            corpus_files(other, name),
            Marked if is_marked(name, other) else Document,
            other.format,
            1 << 20,
        )
    found["warnings"] += ignored_column_warnings(tables)
    return {"inputs": inputs} | found


def _with_rows_of_tables(
    files: list[File], record: type, config: Config, engines: ExitStack
) -> list[File]:
    """Only Spark can read its catalog, and it is slow to import."""
    from relpipe.corpus.catalog import with_first_rows
    from relpipe.engines import jars
    from relpipe.engines.spark import spark_session, spark_settings

    session = spark_session(spark_settings(config), libraries=jars.needed_for(config.lake))
    spark = engines.enter_context(session)
    return [with_first_rows(spark, f, record) if is_table(f.uri) else f for f in files]
