"""Check relpipe's AUC, F1 and P@N against OpenNRE's evaluation of the same wikibags predictions."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import opennre_peer

from relpipe.cli.printing import print_table
from relpipe.config import load_config
from relpipe.stages.evaluate import outcomes

TOLERANCE = 1e-9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wikibags/")
    parser.add_argument("config", help="a wikibags config whose lake has a model")
    options = parser.parse_args()
    (ours,) = outcomes(load_config(options.config), "test", [None])
    predictions = [
        row | {"entpair": (row["head_id"], row["tail_id"])} for row in ours.predictions()
    ]

    loaders = opennre_peer.import_opennre().framework.data_loader
    with tempfile.TemporaryDirectory() as folder:
        file = opennre_peer.unpacked(options.data, "test", Path(folder))
        test = loaders.BagREDataset(
            file, opennre_peer.relation_ids(options.data), None, entpair_as_bag=True
        )
    theirs = test.eval(predictions)

    def rows_of(figures):
        return [(name, value, float(theirs[name])) for name, value in figures.items()]

    at = ours.ranking.precision_at()
    rows = rows_of({"auc": ours.ranking.auc(), "max_micro_f1": ours.ranking.best_f1()})
    rows += rows_of({f"p@{n}": at[str(n)] for n in (100, 200, 300)})
    # The paper's P@N ranks only the pairs that have several sentences.
    several = set(map(tuple, ours.held_out.truth.pairs[ours.held_out.truth.n_sentences > 1]))
    theirs = test.eval([row for row in predictions if row["entpair"] in several])
    rows.append(
        ("mean P@N, All", ours.headline()["precision_at"]["all"]["mean"], float(theirs["avg_p300"]))
    )
    print_table(
        ["Figure", "relpipe", "OpenNRE"],
        [(name, *map(json.dumps, values)) for name, *values in rows],
    )
    sys.exit(any(abs(a - b) > TOLERANCE for _, a, b in rows))


if __name__ == "__main__":
    main()
