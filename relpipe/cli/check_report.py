"""What `relpipe check` found, as text to read."""

from typing import Any

from relpipe.cli.printing import print_table
from relpipe.cli.terminal import printable


def show(found: dict[str, Any]) -> None:
    print_table(
        ["Input", "Files", "Format", "Sampled", "Records", "Rejected"],
        map(_input_row, found["inputs"]),
    )
    for reject in (reject for each in found["inputs"] for reject in each["rejects"]):
        print(printable(f"  {reject['file']} line {reject['line']}: {reject['reason']}"))
    if "reach" in found:
        _linking(found)
    else:
        print("\nFacts in each split")
        print_table(
            list(found["relations"][0]) if found["relations"] else [],
            [list(row.values()) for row in found["relations"]],
        )
        print(f"\nPairs in two splits: {sum(found['leaking_pairs'].values()):,}")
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
        share,
        each["records"],
        each["rejected"],
    )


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
