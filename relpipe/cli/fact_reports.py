"""Printing the precision of facts, a review's effect, and why a fact is missing."""

from collections.abc import Mapping, Sequence
from typing import Any

from relpipe.cli.printing import print_table
from relpipe.cli.terminal import printable

Row = Mapping[str, Any]


def precision_choices(choices: Sequence[Row], asked: float, is_promised: bool) -> None:
    if not is_promised:
        print(
            "There is too little to go on, so no precision is promised. "
            "More triples, or `relpipe review`, would measure it."
        )
    print()
    print_table(
        ["score.precision", "New facts", "Expected precision", "95% interval", ""],
        [
            (
                f"{r['precision']:g}",
                r["facts"],
                *_promise(r),
                "as asked" * (r["precision"] == asked),
            )
            for r in choices
        ],
    )


def _promise(row: Row) -> tuple[str, str]:
    """The expected precision, and its interval."""
    if not row["facts"]:
        return "", ""
    if row["expected_precision"] is None:
        return "unknown", ""
    interval = "{precision_low:.2f} to {precision_high:.2f}".format(**row)
    return f"{row['expected_precision']:.2f}", interval


def reviewed(counts: Row) -> None:
    print("Read {read:,} verdicts, of which {new:,} are new.".format(**counts["verdicts"]))
    print(
        "They moved {by_verdict:,} of those facts in or out. Of the other facts, {others_in:,} are "
        "now accepted, and {others_out:,} no longer are.".format(**counts["moved"])
    )
    if counts["audit"]:
        print(
            "The audit of {facts:,} random facts measures a precision of {precision:.2f} "
            "(95% interval {low:.2f} to {high:.2f}).".format(**counts["audit"])
        )


def nothing_found(mentions: Sequence[Row]) -> str:
    if not mentions:
        return "No facts: no name in the text links to an entity of the KB."
    linked = dict.fromkeys("“{words}” to {entity_id}".format(**mention) for mention in mentions)
    has_pair = len({m["entity_id"] for m in mentions}) > 1
    cause = "the model found no relation" if has_pair else "a fact needs two entities"
    return printable(f"No facts: {cause}. It linked {', '.join(linked)}.")


def why(found: Row) -> None:
    head, tail = (
        found[f"{role}_name"] + (f" ({found[f'{role}_id']})" if found[f"{role}_id"] else "")
        for role in ("head", "tail")
    )
    lines = [f"{head} ─{found['relation']}→ {tail}: {found['stage']}", found["reason"]]
    for cited in found["sentences"]:
        figures = "".join(
            f", {n} {cited[n]:.2f}" for n in ("weight", "stated") if cited.get(n) is not None
        )
        lines += [
            "",
            f"  “{cited['sentence']}”",
            f"  {cited['corpus']}, document {cited['doc_id']}{figures}",
        ]
    if found["setting"]:
        lines += ["", f"To change it: {found['setting']}"]
    print(*map(printable, lines), sep="\n")


def orphaned_verdicts(found: Row) -> str:
    return printable(
        f"{found['verdicts']:,} verdicts in reviews apply to no fact, because the lake no longer "
        f"has ids such as {found['example_id']}. Import them again under the new ids."
    )
