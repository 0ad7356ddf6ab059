"""Whatever changes, the tables equal those of a rebuild from nothing."""

import json
import os
import random
import shutil

import pytest
from support import DEMO, assert_same_tables, last_counts, sql

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES
from relpipe.lake.spark_tables import SMALL_BYTES
from relpipe.lake.tables import Lake
from relpipe.progress import Progress
from relpipe.stages.build_bags import build_bags
from relpipe.stages.maintain import maintain
from relpipe.stages.score import score

pytestmark = [pytest.mark.spark, pytest.mark.ray]

STEPS = int(os.environ.get("RELPIPE_TEST_STEPS", "1"))
SOURCES = ["corpus.paths=texts", "score.corpora.news.paths=news"]
SOURCES += ["relations.capital.single_valued=true", "relations.borders.symmetric=true"]


def update(folder, *overrides, **options):
    config = load_config(folder / "relpipe.yaml", [*SOURCES, *overrides])
    return build_bags(config, **options), score(config, **options)


class Inputs:
    """The example's documents, spread over two corpora of several files, and its KB."""

    def __init__(self, folder, seed):
        self.folder, self.chance = folder, random.Random(seed)
        documents = list(map(json.loads, (DEMO / "corpus.jsonl").read_text().splitlines()))
        self.sentences = [f"{s.rstrip('.')}." for d in documents for s in d["text"].split(". ")]
        self.files = {f"texts/{n}.jsonl": documents[n:50:4] for n in range(4)}
        self.files |= {"news/a.jsonl": documents[45:55], "news/b.jsonl": documents[55:]}
        self.triples = (DEMO / "triples.tsv").read_text().splitlines()
        self.entities = (DEMO / "entities.tsv").read_text().splitlines()
        self.save()

    def save(self):
        contents = {name: list(map(json.dumps, rows)) for name, rows in self.files.items()}
        for name, lines in (
            contents | {"triples.tsv": self.triples, "entities.tsv": self.entities}
        ).items():
            file, text = self.folder / name, "\n".join(lines)
            file.parent.mkdir(exist_ok=True)
            if not lines:
                file.unlink(missing_ok=True)
            elif not file.exists() or file.read_bytes() != text.encode():
                file.write_text(text)

    def _text(self):
        """Mostly copies of sentences that other documents have."""
        names = [line.split("\t")[1] for line in self.chance.sample(self.entities[1:], 2)]
        town = self.chance.choice(["Tamale", "Valdivia", "Arequipa"])  # The KB lacks these.
        added = "{0} borders {1}. Visitors to {0} often stop in the city of {2}.".format(
            *names, town
        )
        return " ".join([*self.chance.sample(self.sentences, 4), added])

    def _some(self):
        return self.chance.choice([rows for rows in self.files.values() if len(rows) > 1])

    def add(self):
        self._some().insert(0, {"id": str(self.chance.randrange(999)), "text": self._text()})

    def add_file(self):
        corpus, number = self.chance.choice(["texts", "news"]), self.chance.randrange(999)
        self.files[f"{corpus}/new-{number}.jsonl"] = [{"id": f"n{number}", "text": self._text()}]

    def edit(self):
        rows = self._some()
        place = self.chance.randrange(len(rows))
        rows[place] = rows[place] | {"text": self._text()}

    def delete(self):
        rows = self._some()
        rows.pop(self.chance.randrange(len(rows)))

    def delete_file(self):
        small = [rows for rows in self.files.values() if len(rows) == 1]
        self.chance.choice(small or [[]]).clear()

    def move(self):
        self._some().append(self._some().pop())

    def repeat_id(self):
        self._some().append({"id": self._some()[0]["id"], "text": self._text()})

    def change_triples(self):
        self.triples.pop(self.chance.randrange(1, len(self.triples)))
        head, tail = (line.split("\t")[0] for line in self.chance.sample(self.entities[1:], 2))
        self.triples.append(f"{head}\tborders\t{tail}")

    def add_name(self):
        word = self.chance.choice(["Republic", "Government", "Rivers", "Travellers"])
        self.entities.append(f"{word.lower()}{self.chance.randrange(99)}\t{word} of Peru")
        self._some()[0]["text"] += f" The {word} of Peru borders Chile."

    def change(self, step):
        changes = [self.add, self.add_file, self.edit, self.delete, self.delete_file, self.move]
        changes += [self.repeat_id, self.change_triples]
        for change in [*self.chance.sample(changes, 5), *([self.add_name] * (step % 3 == 1))]:
            change()
        self.save()


@pytest.fixture(
    scope="module",
    params=[False, pytest.param(True, marks=pytest.mark.slow)],
    ids=["known", "discovering"],
)
def settled(spark, demo_run, tmp_path_factory, request):
    folder = shutil.copytree(demo_run[0], tmp_path_factory.mktemp("incremental") / "demo")
    with (folder / "relpipe.yaml").open("a") as config:
        config.write(f"\nlinker: {{discover: {request.param}}}\n")
    inputs = Inputs(folder, seed=0)
    update(folder)
    return inputs


def versions(folder):
    return {table: Lake(folder / "lake").version(table) for table in TABLES if table != "runs"}


class Meddling(Progress):
    """Runs Spark SQL as another program would, when a step of the run begins."""

    def __init__(self, spark, folder, title, *statements):
        self.session, self.title = spark.newSession(), title
        self.session.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
        self.session.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", "1")
        tables = {table: f"delta.`{folder / 'lake' / table}`" for table in TABLES}
        self.statements = [statement.format(**tables) for statement in statements]

    def step(self, title):
        while title == self.title and self.statements:
            self.session.sql(self.statements.pop(0)).collect()


def update_beside_other_programs(spark, folder, deleting):
    config = load_config(folder / "relpipe.yaml", SOURCES)
    if deleting:
        meddling = Meddling(spark, folder, "Linking main", "DELETE FROM {facts} WHERE in_kb")
        n_known = "SELECT count(*) FROM facts WHERE in_kb"
        with pytest.raises(UserError, match="another program changed facts"):
            build_bags(config, meddling)
        assert sql(folder, n_known) == [(0,)]
        Meddling(spark, folder, "now", "DELETE FROM {sentences} WHERE position = 1").step("now")
        return update(folder)
    # With ZORDER, even a single file is rewritten.
    during = Meddling(spark, folder, "Linking main", "OPTIMIZE {sentences} ZORDER BY digest")
    built = build_bags(config, during)
    Meddling(spark, folder, "now", "VACUUM {sentences} RETAIN 0 HOURS").step("now")
    upkeep = "OPTIMIZE {candidates} ZORDER BY score", "VACUUM {facts}"
    later = Meddling(spark, folder, "Scoring pairs", *upkeep)
    scored = score(config, later)
    assert during.statements == later.statements == []
    return built, scored


def test_random_changes_give_the_tables_of_a_rebuild(spark, settled, tmp_path):
    folder = settled.folder
    for step in range(STEPS):
        deleting = step % 3 == 1
        spared = f"SELECT head_id, relation, tail_id FROM facts WHERE NOT (in_kb AND {deleting})"
        before = set(sql(folder, spared))
        settled.change(step)
        spark.conf.set(SMALL_BYTES, "0" if step % 2 == 0 else "")  # as for large tables
        built, scored = update_beside_other_programs(spark, folder, deleting)
        spark.conf.unset(SMALL_BYTES)
        if not deleting:
            assert built.counts["corpus.main"]["changes"]["linked"] < 6
            assert scored.counts["pairs"] < 200

        rebuilt = tmp_path / str(step)
        Lake.upgraded(rebuilt / "lake", create=True)
        shutil.copytree(folder / "lake/models", rebuilt / "lake/models")
        update(folder, f"lake={rebuilt / 'lake'}")
        assert_same_tables(folder, rebuilt)

        after = set(sql(folder, "SELECT head_id, relation, tail_id FROM facts"))
        of_run = (
            f"SELECT head_id, relation, tail_id FROM fact_changes WHERE run_id = '{scored.run_id}'"
        )
        assert set(sql(folder, f"{of_run} AND change = 'added'")) == after - before
        assert set(sql(folder, f"{of_run} AND change = 'withdrawn'")) == before - after
    firsts = """SELECT count(*) FROM facts JOIN (
                  SELECT head_id, relation, tail_id, min(run_id) AS first
                  FROM fact_changes GROUP BY 1, 2, 3
                ) USING (head_id, relation, tail_id) WHERE first = first_run_id"""
    assert sql(folder, firsts) == [(len(after),)]


def test_with_nothing_new_but_a_compaction_no_data_is_written_and_no_file_is_read(settled):
    assert maintain(load_config(settled.folder / "relpipe.yaml")).counts["files_merged_away"]
    before = versions(settled.folder)
    built, scored = update(settled.folder)
    assert (built.timings, scored.timings) == ({}, {})

    for file in settled.folder.glob("[tn]*/*.jsonl"):
        file.touch()
    update(settled.folder)
    rewritten = {table for table, now in versions(settled.folder).items() if now != before[table]}
    assert rewritten <= {"documents", "rejects"}
    assert last_counts(settled.folder)["pairs"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "had documents and now has none"), (b"\x00\xff not JSON", "line 1: not UTF-8")],
)
def test_a_file_that_is_suddenly_empty_or_unreadable_deletes_nothing(settled, content, message):
    before, file = versions(settled.folder), settled.folder / "texts/1.jsonl"
    file.write_bytes(content)
    with pytest.raises(UserError, match=rf"1\.jsonl {message}"):
        update(settled.folder)
    settled.save()
    assert versions(settled.folder) == before
    live = {f.path for f in Lake(settled.folder / "lake").files("sentences")}
    assert all((settled.folder / "lake/sentences" / path).exists() for path in live)


def test_losing_most_documents_fails_the_run(settled, monkeypatch):
    monkeypatch.setattr("relpipe.corpus.updating._FEW_DOCUMENTS", 10)
    for number in range(3):
        (settled.folder / f"texts/{number}.jsonl").unlink()
    with pytest.raises(UserError, match=r"documents have gone; .* --full"):
        update(settled.folder)
    settled.save()
