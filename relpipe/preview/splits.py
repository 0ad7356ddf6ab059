"""What an aligned dataset's splits hold, and where they disagree."""

import random
from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import pyarrow as pa

_MIN_ROWS = 20
_SHOWN = 10
_LOPSIDED = 0.6  # A difference this large in how often the head comes first is no accident.


def preview_splits(splits: Mapping[str, pa.Table], kind: str = "bags") -> dict[str, Any]:
    columns = ["head_id", "relation", "tail_id", "head_start", "tail_start", "text"]
    rows = {split: table.select(columns).to_pandas() for split, table in splits.items()}
    unit = "pairs" if kind == "bags" else "sentences"
    pairs = {
        split: set(
            map(frozenset, zip(r.head_id, r.tail_id, strict=True)) if kind == "bags" else r.text
        )
        for split, r in rows.items()
    }
    facts = {
        split: Counter(r.dropna().drop_duplicates(columns[:3]).relation)
        for split, r in rows.items()
    }
    leaks = {f"{a} and {b}": len(pairs[a] & pairs[b]) for a, b in combinations(rows, 2)}

    warnings = [
        f"{n:,} {unit} are in both {names}; only the later split will keep them."
        for names, n in leaks.items()
        if n
    ]
    head_first = {
        split: (r.head_start < r.tail_start).groupby(r.relation).agg(["mean", "size"])
        for split, r in rows.items()
    }
    for split in list(rows)[1:]:
        both = head_first["train"].join(head_first[split], how="inner", suffixes=("", "_here"))
        enough = (both["size"] >= _MIN_ROWS) & (both["size_here"] >= _MIN_ROWS)
        for relation, row in both[
            enough & ((both["mean"] - both["mean_here"]).abs() > _LOPSIDED)
        ].iterrows():
            warnings.append(
                f"{relation}: head and tail look swapped in {split}. The head comes first in "
                f"{row['mean_here']:.0%} of its sentences, against {row['mean']:.0%} in train."
            )
        if unseen := sorted(facts[split].keys() - facts["train"].keys()):
            warnings.append(f"{split} has relations that train lacks: {', '.join(unseen)}.")
    two_labels = _two_labels(splits) if kind == "sentences" else []  # A bag may have several.
    if two_labels:
        warnings.append(
            f"{len(two_labels):,} sentences give the same pair two labels, and a model can learn "
            "only one of them. `relpipe check --json` lists them all."
        )
    return {
        "sample_spans": _sample_spans(splits["train"]),
        "na_labels": dict(
            Counter(
                spelling or "NA"
                for table in splits.values()
                for spelling in table.filter(table["relation"].is_null())["label"].to_pylist()
            )
        ),
        "two_labels": two_labels,
        "relations": [
            {"relation": relation} | {split: facts[split][relation] for split in rows}
            for relation in sorted(set().union(*facts.values()))
        ],
        "leaking_pairs": leaks,
        "warnings": warnings,
    }


def _sample_spans(table: pa.Table) -> list[dict[str, Any]]:
    chosen = sorted(random.Random(0).sample(range(len(table)), min(_SHOWN, len(table))))
    return [
        {"sentence": row["text"], "relation": row["relation"] or "NA"}
        | {
            role: row["text"][row[f"{role}_start"] : row[f"{role}_end"]]
            for role in ("head", "tail")
        }
        for row in table.take(chosen).to_pylist()
    ]


def _two_labels(splits: Mapping[str, pa.Table]) -> list[dict[str, Any]]:
    """The sentences whose pair has different labels in different rows."""
    pair = ["text", "head_start", "head_end", "tail_start", "tail_end"]
    rows = pa.concat_tables(splits.values()).select([*pair, "relation", "file", "line"]).to_pandas()
    distinct = rows.fillna({"relation": "NA"}).drop_duplicates([*pair, "relation"])
    repeated = distinct[distinct.duplicated(pair, keep=False)]
    return [
        {
            "sentence": group.text.iloc[0],
            "labels": group[["relation", "file", "line"]].to_dict("records"),
        }
        for _, group in repeated.groupby(pair, sort=False)
    ]
