"""The baseline for `build-bags`: a typical Spark job, with row-wise Python UDFs.

It does less: the longest name wins, with no disambiguation, rejected records or deduplication.
"""

import gzip
import json
import re
from itertools import permutations
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from relpipe.config import Config

_PAIR = ["head_id", "tail_id"]
_DOCUMENT = re.compile(r'<doc id="(.*?)" url="(.*?)" title="(.*?)">\n(.*?)</doc>', re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n+")
_TOKEN = re.compile(r"\w+|[^\w\s]")


def build_bags(spark: SparkSession, config: Config, lake: Path) -> None:
    trie, limits = spark.sparkContext.broadcast(_name_trie(config.kb.entities[0])), config.bags

    @F.udf("array<struct<doc_id: string, url: string, title: string, text: string>>")
    def documents_in(content):
        return _DOCUMENT.findall(content)

    @F.udf("array<string>")
    def sentences_in(text):
        return _SENTENCE_END.split(text)

    @F.udf("array<struct<entity_id: string, start: int, end: int>>")
    def mentions_in(sentence):
        return _longest_names(sentence, trie.value)

    @F.udf("array<struct<head_id: string, tail_id: string, spans: array<int>>>")
    def pairs_of(mentions):
        spans = {entity: (start, end) for entity, start, end in mentions}
        pairs = permutations(spans, 2) if len(spans) <= limits.max_entities else ()
        return [(head, tail, [*spans[head], *spans[tail]]) for head, tail in pairs]

    def stored(rows, name):
        rows.write.format("delta").save(str(lake / name))
        return spark.read.format("delta").load(str(lake / name))

    files = spark.read.text(config.corpus.paths, wholetext=True, recursiveFileLookup=True)
    documents = stored(files.select(F.inline(documents_in("value"))), "documents")
    sentences = documents.select("doc_id", F.explode(sentences_in("text")).alias("text"))
    sentences = sentences.withColumn("mentions", mentions_in.asNondeterministic()("text"))
    sentences = stored(sentences.filter(F.size("mentions") > 0), "sentences")

    triples = spark.read.csv(
        config.kb.triples, "head_id string, relation string, tail_id string", "\t"
    )
    wanted = spark.read.csv(config.kb.relations, sep="\t", header=True)
    labels = (
        triples.join(wanted, "relation").groupBy(_PAIR).agg(F.collect_set("name").alias("labels"))
    )
    instances = sentences.filter(F.size("mentions") > 1).select(
        "text", F.inline(pairs_of("mentions"))
    )
    kept = F.slice(F.collect_list(F.struct("text", "spans")), 1, limits.max_sentences)
    bags = instances.groupBy(_PAIR).agg(F.count("*").alias("n"), kept.alias("sentences"))
    stored(bags.join(labels, _PAIR, "left"), "bags")


def _name_trie(file: str) -> dict:
    trie = {}
    for entity, record in json.loads(gzip.decompress(Path(file).read_bytes())).items():
        for name in filter(None, [record["label"], *record["alternatives"]]):
            if not name.islower() and len(name) > 2:
                node = trie
                for token in _TOKEN.findall(name):
                    node = node.setdefault(token, {})
                node.setdefault(None, entity)
    return trie


def _longest_names(sentence: str, trie: dict) -> list[tuple[str, int, int]]:
    tokens, found, first = list(_TOKEN.finditer(sentence)), [], 0
    while first < len(tokens):
        node, longest, stop = trie, None, first + 1
        for last in range(first, len(tokens)):
            if (node := node.get(tokens[last][0])) is None:
                break
            if None in node:
                longest, stop = (node[None], tokens[first].start(), tokens[last].end()), last + 1
        found += [longest] if longest else []
        first = stop
    return found
