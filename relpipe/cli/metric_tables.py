"""Evaluation figures as tables to read."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from relpipe.cli.printing import print_table
from relpipe.cli.terminal import printable

_FIGURES = {
    "auc": "AUC",
    "best_f1": "Best F1",
    "auc_names_hidden": "AUC with the names hidden",
    "auc_new_sentences": "AUC on pairs with no sentence in training",
    "auc_names_only_baseline": "AUC of a baseline on names only",
    "auc_co_occurrence_baseline": "AUC of a baseline on co-occurrence",
    "gate_passed": "Share of pairs that pass the gate",
    "gate_recall": "Share of true pairs that pass it",
    "auc_without_gate": "AUC with the gate open",
}


_SHARES = ("precision", "recall", "f1")


def classification(figures: dict[str, Any]) -> None:
    print(
        f"{figures['model_id']} on {figures['split']}: {figures['sentences']:,} sentences\n"
        f"Official macro-F1 {figures['macro_f1']:.2%}, accuracy {figures['accuracy']:.2%}\n"
    )
    rows = [(name, *each.values()) for name, each in figures["relations"].items()]
    rows += [
        (f"{mean.title()} average", None, *(figures[f"{mean}_{share}"] for share in _SHARES))
        for mean in ("macro", "micro")
    ]
    print_table(["Relation", "Sentences", "Precision", "Recall", "F1"], rows)
    print()
    labels, counts, backwards = figures["confusion"].values()
    print_table(
        ["Labelled ↓  answered →", *map(str, range(1, len(labels) + 1)), "Wrong direction"],
        [
            (f"{number} {label}", *row, wrong)
            for number, (label, row, wrong) in enumerate(
                zip(labels, counts, backwards, strict=True), 1
            )
        ],
    )


def classifications(figures: dict[str, Any]) -> None:
    print(f"On {figures['split']}, by the official score:\n")
    keys = ("name", *(f"macro_{share}" for share in _SHARES), "accuracy")
    rows = map(itemgetter(*keys), figures["models"])
    print_table(["Model", "Precision", "Recall", "Macro-F1", "Accuracy"], rows)


def explanation(found: dict[str, Any]) -> None:
    rows = [(name, " · ".join(t for t, _ in best[:4])) for name, best in found["trigrams"].items()]
    print_table(["Relation", "The trigrams that count most"], rows)
    print("\nThe pictures are", *found["pictures"], sep="\n  ")


def evaluation(figures: dict[str, Any]) -> None:
    print(f"{figures['model_id']} on {_split(figures)}\n")
    print_table(
        ["Figure", "Value", "95% interval"],
        [
            (title, figures[key], _interval(figures.get(f"{key}_interval")))
            for key, title in _FIGURES.items()
            if key in figures
        ],
    )
    print()
    print_table(
        ["Sentences", "P@100", "P@200", "P@300", "Mean", "95% interval"],
        [
            (
                name.title(),
                at["100"],
                at["200"],
                at["300"],
                at["mean"],
                _interval(at["mean_interval"]),
            )
            for name, at in figures["precision_at"].items()
        ],
    )
    print()
    rows = [(name, *each.values()) for name, each in figures["relations"].items() if each["facts"]]
    print_table(["Relation", "Facts", "AUC", "Best F1"], sorted(rows, key=lambda row: -row[1]))


def comparison(figures: dict[str, Any]) -> None:
    models = figures["models"]
    print(
        f"On {_split(figures)}. Intervals are 95%; "
        "One, Two and All are the mean of P@100, 200 and 300.\n"
    )
    behind = {
        gap["minus"]: gap["interval"]
        for gap in figures["auc_differences"]
        if gap["model"] == models[0]["name"]
    }
    print_table(
        [
            "Model",
            "AUC",
            "Interval",
            f"Behind {models[0]['name']} by",
            "Best F1",
            "One",
            "Two",
            "All",
            "Interval",
        ],
        [
            (
                *(model["name"], model["auc"], _interval(model["auc_interval"])),
                *(_interval(behind.get(model["name"])), model["best_f1"]),
                *(at["mean"] for at in model["precision_at"].values()),
                _interval(model["precision_at"]["all"]["mean_interval"]),
            )
            for model in models
        ],
    )
    names = {model["model_id"]: model["name"] for model in models}
    for (right, wrong), cases in groupby(figures["disagreements"], itemgetter("right", "wrong")):
        print(f"\nRight in {names[right]}, wrong in {names[wrong]}:")
        for case in cases:
            fact = f"{case['head_name']} ─{case['relation']}→ {case['tail_name']}"
            verdict = "in the KB" if case["in_kb"] else "not in the KB"
            print(
                printable(
                    f"  {fact}  ({verdict}; {case['right_score']:.2f} "
                    f"against {case['wrong_score']:.2f})"
                )
            )
            for sentence in case["sentences"][:2]:
                print(printable(f"      “{sentence}”"))
    print(f"\nThe curves are in {figures['picture']}")


def _split(figures: dict[str, Any]) -> str:
    left_out = figures["pairs_left_out_as_trained_on"]
    return f"{figures['split']}: {figures['pairs']:,} pairs, {figures['facts']:,} facts" + (
        f" ({left_out:,} more pairs were trained on, and are left out)" if left_out else ""
    )


def _interval(bounds: list[float] | None) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else ""


EVALUATION = {"bags": evaluation, "sentences": classification}
COMPARISON = {"bags": comparison, "sentences": classifications}
