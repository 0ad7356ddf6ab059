"""What `relpipe check` found, as text to read."""

from typing import Any

from relpipe.cli.printing import print_table
from relpipe.cli.terminal import printable

_SHOWN_SENTENCES = 100


def show(found: dict[str, Any]) -> None:
    print_table(
        ["Input", "Files", "Format", "Header", "Sampled", "Records", "Rejected"],
        map(_input_row, found["inputs"]),
    )
    for reject in (reject for each in found["inputs"] for reject in each["rejects"]):
        print(printable(f"  {reject['file']} line {reject['line']}: {reject['reason']}"))
    if "reach" in found:
        _linking(found)
    else:
        _dataset(found)
    for warning in found["warnings"]:
        print("\n" + printable(f"Warning: {warning}"))


def _input_row(each: dict[str, Any]) -> tuple[Any, ...]:
    formats = (
        name
        + (
            f" ({', '.join(c if c == own else f'{c}={own}' for c, own in columns.items())})"
            if columns
            else ""
        )
        for name, columns in each["formats"].items()
    )
    share = f"{each['share_sampled']:.0%}" if each["share_sampled"] else "the start"
    return (
        each["input"],
        each["files"],
        "; ".join(formats),
        "; ".join(f"line {line}" if line else "none" for line in each["header_lines"].values()),
        share,
        each["records"],
        each["rejected"],
    )


def _dataset(found: dict[str, Any]) -> None:
    print("\nSome training rows. Check that head and tail are whole names, in the right order.")
    print_table(
        ["Head", "Relation", "Tail", "Sentence"],
        [(r["head"], r["relation"], r["tail"], r["sentence"][:100]) for r in found["sample_spans"]],
    )
    print("\nFacts in each split")
    print_table(
        list(found["relations"][0]) if found["relations"] else [],
        [list(row.values()) for row in found["relations"]],
    )
    spellings = ", ".join(f"{name} ({rows:,})" for name, rows in found["na_labels"].items())
    print(
        "\n"
        + printable(f"Labels read as NA: {spellings or 'none'}. dataset.na_labels adds others.")
    )
    print(f"Pairs in two splits: {sum(found['leaking_pairs'].values()):,}")
    if found["two_labels"]:
        print("\nSentences with two labels")
        print_table(
            ["Sentence", "Labels"],
            [
                (each["sentence"][:100], ", ".join(map(_label_and_place, each["labels"])))
                for each in found["two_labels"][:_SHOWN_SENTENCES]
            ],
        )


def _label_and_place(row: dict[str, Any]) -> str:
    return f"{row['relation']} ({row['file'].rpartition('/')[2]} line {row['line']})"


def _linking(found: dict[str, Any]) -> None:
    print(f"\nSome of the sample's {found['mentions']:,} mentions")
    print_table(
        ["Mention", "Entity"], [(_in_context(**m), m["entity"]) for m in found["sample_mentions"]]
    )
    print("\nThe commonest names. Use linker.block or linker.pin on any that is wrong.")
    print_table(
        ["Name", "Id", "Entity", "Mentions"],
        [list(row.values()) for row in found["commonest_names"]],
    )

    share = found["inputs"][0]["share_sampled"]
    print(
        f"\nPositive bags among the sample's {found['bags']:,}. "
        "Check that each example reads from head to tail."
    )
    print_table(
        ["Relation", "KB facts", "In the sample", "In all, at most", "Example"],
        [
            (
                *(row["relation"], row["kb_facts"], row["positive_bags"]),
                # Pairs recur, so bags grow more slowly than the text does.
                min(row["kb_facts"], round(row["positive_bags"] / share))
                if share and row["example"]
                else None,
                "{} → {}: {:.70}".format(*row["example"]) if row["example"] else "",
            )
            for row in found["relations"]
        ],
    )
    reach = found["reach"]
    print(
        f"\nOf the KB's {reach['facts']:,} facts, {reach['both_named']:,} have names for "
        f"both entities. The sample mentions both in {reach['both_mentioned']:,}, "
        f"and puts them together in {reach['together']:,}."
    )


def _in_context(sentence: str, start: int, end: int, **_: Any) -> str:
    return (
        f"{sentence[max(0, start - 25) : start]}[{sentence[start:end]}]{sentence[end : end + 25]}"
    )
