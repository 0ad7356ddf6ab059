"""The precision and recall of a scored lake's accepted facts, on the pairs of its test split.

python benchmarks/acceptance.py CONFIG
"""

import sys

from relpipe.config import load_config
from relpipe.lake.query import query, records
from relpipe.lake.tables import Lake
from relpipe.metrics.traits import Traits


def main(config_file: str) -> None:
    lake = Lake.open(load_config(config_file).lake)
    traits = Traits.of(records(lake, "SELECT * FROM relation_metrics"))
    bags = list(query(lake, "SELECT head_id, tail_id, labels FROM bags WHERE split = 'test'").rows)
    pairs = {frozenset(bag[:2]) for bag in bags}
    true = {traits.canonical((head, r, tail)) for head, tail, labels in bags for r in labels}
    facts = query(lake, "SELECT head_id, relation, tail_id FROM facts WHERE accepted").rows
    accepted = {fact for fact in facts if frozenset(fact[0::2]) in pairs}
    precision, recall = (len(accepted & true) / len(each) for each in (accepted, true))
    print(f"{len(accepted)} accepted: precision {precision:.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
