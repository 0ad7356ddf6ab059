"""From each corpus's candidates to the rows of `evidence`, `facts` and `fact_changes`."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from relpipe.corpus.instances import instances
from relpipe.facts.reading import REFUSED
from relpipe.facts.traits import Traits
from relpipe.kb.canonical import canonical
from relpipe.lake.schemas import CORPUS_PAIR, FACT, SPANS

_NOISE = 1e-4  # Scores move by less than this when a pair is batched with others.


def place_sentences(candidates: DataFrame) -> DataFrame:
    """Number each fact's sentences by weight as `place`, across corpora and without duplicates.

    A fact takes its best `score`, so a further corpus never takes it away.
    """
    fact = Window.partitionBy(FACT)
    order = [F.desc(F.round("weight", 4)), F.asc("sentence_id"), F.asc("head_start")]
    copy = F.row_number().over(Window.partitionBy(*FACT, "sentence").orderBy(order))
    return (
        candidates.withColumns({c: F.max(c).over(fact) for c in ("score", "seen_in_training")})
        .withColumn("copy", copy)
        .filter("copy = 1")
        .withColumn("place", F.row_number().over(fact.orderBy(order)))
    )


def rank_evidence(placed: DataFrame, per_fact: int) -> DataFrame:
    """Add `rank`: first the sentences that the checker read, by its verdict, and then the rest."""
    rank = F.row_number().over(Window.partitionBy(FACT).orderBy(F.desc("checked"), "place"))
    stands = (F.col("rank") == 1) | F.col("checked").isNull() | (F.col("checked") >= REFUSED)
    return (
        placed.withColumn("rank", rank)
        .filter(stands)
        .withColumn("rank", rank)
        .filter(F.col("rank") <= per_fact)
    )


def count_documents(candidates: DataFrame, sentences: DataFrame, traits: Traits) -> DataFrame:
    """`n_docs` of each fact. A sentence that several corpora hold counts once."""
    found = candidates.select(*CORPUS_PAIR, "relation").distinct()
    named = instances(sentences).join(found, CORPUS_PAIR)
    content = F.coalesce("digest", "sentence_id").alias("content")
    rows = canonical(
        named.select(*FACT, content, F.struct("corpus", "doc_id").alias("doc")), traits
    )
    originals = rows.repartition(*FACT).groupBy(*FACT, "content").agg(F.min("doc").alias("doc"))
    return originals.groupBy(FACT).agg(F.count_distinct("doc").alias("n_docs"))


def name_entities(best: DataFrame) -> DataFrame:
    """Give each id that `entities` lacks one name: its commonest in the facts' first sentences."""
    ends = []
    for role in ("head", "tail"):
        start, end = F.col(f"{role}_start"), F.col(f"{role}_end")
        words = F.substring("sentence", start + 1, end - start).alias("words")
        ends.append(
            best.filter(F.isnull(f"{role}_name")).select(F.col(f"{role}_id").alias("id"), words)
        )
    names = ends[0].union(ends[1]).groupBy("id").agg(F.mode("words", deterministic=True))
    for role in ("head", "tail"):
        best = best.join(names.toDF(f"{role}_id", "words"), f"{role}_id", "left")
        best = best.withColumn(f"{role}_name", F.coalesce(f"{role}_name", "words")).drop("words")
    return best.drop("sentence", *SPANS)


def flagged(rows: DataFrame, others: DataFrame, key: list[str], flag: str) -> DataFrame:
    """Add `flag`: whether `others` has the row's key."""
    marks = others.select(*key, F.lit(True).alias(flag)).distinct()
    return rows.join(marks, key, "left").fillna(False, [flag])


def with_first_runs(
    facts: DataFrame, old: DataFrame, changes: DataFrame, run_id: str, earlier_run: str
) -> DataFrame:
    """A fact that comes back, after a run or another program removed it, keeps its first run."""
    stored = old.select(*FACT, F.coalesce("first_run_id", F.lit(earlier_run)).alias("first_run_id"))
    logged = changes.filter("change = 'withdrawn' OR change = 'added' AND first_run_id IS NOT NULL")
    seen = stored.union(logged.select(*FACT, "first_run_id").fillna(earlier_run))
    firsts = seen.groupBy(FACT).agg(F.min("first_run_id").alias("first_run_id"))
    return facts.join(firsts, FACT, "left").fillna(run_id, ["first_run_id"])


def changes_between(old: DataFrame, new: DataFrame) -> DataFrame:
    judgements = ["accepted", "in_kb", "conflict", "verdict"]
    carried = ["head_name", "tail_name", "first_run_id"]
    before, after = (
        rows.select(*FACT, F.struct("score", *judgements, *carried).alias(name))
        for rows, name in ((old, "before"), (new, "after"))
    )
    was, now = F.col("before"), F.col("after")
    differs = F.abs(was.score - now.score) > _NOISE
    for column in judgements:
        differs |= ~was[column].eqNullSafe(now[column])
    change = F.when(was.isNull(), "added").when(now.isNull(), "withdrawn").when(differs, "changed")
    return (
        before.join(after, FACT, "full")
        .select(
            *FACT,
            change.alias("change"),
            *(F.coalesce(now[column], was[column]).alias(column) for column in carried),
            *(
                side[column].alias(f"{column}_{name}")
                for column in ("score", "accepted", "in_kb")
                for side, name in ((was, "before"), (now, "after"))
            ),
        )
        .filter("change IS NOT NULL")
    )
