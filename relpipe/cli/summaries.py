"""What a stage says when it ends: what it did, and what to type next."""

import json
import shlex
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from relpipe.cli.fact_reports import orphaned_verdicts, precision_choices
from relpipe.cli.printing import print_table
from relpipe.cli.terminal import printable
from relpipe.metrics import headline

if TYPE_CHECKING:
    from relpipe.lake.tables import Lake

_NEW_FACTS = (
    "SELECT head_name, relation, tail_name, probability FROM facts "
    "WHERE accepted AND NOT in_kb ORDER BY probability DESC LIMIT 20"
)
_FACT_COUNTS = """
SELECT count(*), count(*) FILTER (WHERE NOT in_kb), count(*) FILTER (WHERE accepted AND NOT in_kb)
FROM facts
"""
_BEST_OF_EACH_RELATION = """
SELECT head_name, relation, tail_name, probability, sentence
FROM (SELECT *, row_number() OVER (
        PARTITION BY relation ORDER BY probability DESC, head_id, tail_id) AS n
      FROM facts WHERE accepted AND NOT in_kb) f
JOIN evidence USING (head_id, relation, tail_id)
WHERE n = 1 AND rank = 1 ORDER BY probability DESC LIMIT 5
"""


def built(counts: dict[str, Any], options: Namespace) -> None:
    _inputs(counts, options)
    bags, positive = (
        sum(split[key] for split in counts["bags"].values()) for key in ("bags", "positive_bags")
    )
    print(f"Built {bags:,} bags; {positive:,} of them have a relation in the KB.")
    if options.command != "run":
        _suggest(options, ["train"])


def trained(model_id: str, counts: dict[str, Any], options: Namespace) -> None:
    best = counts["best"]
    if counts["phrases"]:
        print(
            "The checker puts the relations into these words. relations.NAME.phrase sets others.\n"
        )
        print_table(["Relation", "Phrase"], sorted(counts["phrases"].items()))
        print()
    name, value = headline(best)
    if value is None:
        print(f"Trained {model_id}. The validation split has too few facts to measure it.")
    else:
        print(f"Trained {model_id}: validation {name} {value:.3f} after epoch {best['epoch']}.")
    if not counts["promoted"]:
        if contest := counts["contest"]:
            print(
                "On the same data it gets {own:.3f}, and {against} {theirs:.3f}.".format(**contest)
            )
        print(f"It is not the current model: {next_command(options, 'models promote', model_id)}")
    elif options.command != "run":
        _suggest(options, ["evaluate"], ["score"])


def scored(lake: Lake, counts: dict[str, Any], asked: float, options: Namespace) -> None:
    from relpipe.facts import precisions
    from relpipe.lake.query import query, records

    _inputs(counts, options)
    if "predictions" in counts:
        print(f"Labelled {counts['predictions']:,} sentences, in the table predictions.")
        if not lake.files("facts"):
            _suggest(options, ["evaluate"], ["explain"])
            return
    print(
        "Scored {pairs:,} new or changed pairs; {pairs_passed:,} passed the gate.".format(**counts)
    )
    if read := counts.get("checker"):
        print(f"The checker read {read['read']:,} new sentences.")
        if read["over_budget"]:
            print(f"It left {read['over_budget']:,} unread, as checker.budget was spent.")
    changed(counts)
    facts, new, accepted = next(query(lake, _FACT_COUNTS).rows)
    print(f"Of {facts:,} facts the KB lacks {new:,}, and {accepted:,} of those are accepted.")
    table = records(lake, "SELECT * FROM precisions WHERE relation IS NULL")
    precision_choices(precisions.choices(table, asked), asked, precisions.is_promised(table))
    for head, relation, tail, probability, sentence in query(lake, _BEST_OF_EACH_RELATION).rows:
        print("\n" + printable(f"  {probability:.2f}  {head} ─{relation}→ {tail}"))
        print(printable(f"        “{sentence if len(sentence) <= 200 else sentence[:200] + '…'}”"))
    _suggest(options, ["sql", _NEW_FACTS], ["report"])


def changed(counts: dict[str, Any]) -> None:
    changes = [f"{n:,} {change}" for change, n in sorted(counts.get("changes", {}).items())]
    print(f"Facts: {', '.join(changes)}." if changes else "No fact changed.")


def tuned(trials: list[dict[str, Any]], options: Namespace) -> None:
    ranked = sorted(trials, key=lambda trial: -(trial["quality"] or 0))
    names = list(trials[0]["settings"])
    rows = [
        (
            t["quality"],
            *(t["settings"][name] for name in names),
            t["error"] or ("as configured" if t is trials[0] else ""),
        )
        for t in ranked
    ]
    print_table(["Validation", *names, ""], rows)
    if ranked[0] is trials[0]:
        print("\nNo trial beat the settings as they are.")
        return
    best = [
        f"model.settings.{name}={json.dumps(value)}"
        for name, value in ranked[0]["settings"].items()
    ]
    kept = [
        override for override in options.overrides if not override.startswith(("lake=", "tune."))
    ]
    print(f"\nNext, to train with the best:\n  {next_command(options, 'train', *kept, *best)}")


def command_line(config: str, overrides: Sequence[str], command: str, *arguments: str) -> str:
    named = [] if config == "relpipe.yaml" else ["-c", config]
    lake = [override for override in overrides if override.startswith("lake=")]
    return shlex.join(["relpipe", *command.split(), *arguments, *named, *lake])


def next_command(options: Namespace, command: str, *arguments: str) -> str:
    return command_line(options.config, options.overrides, command, *arguments)


def _suggest(options: Namespace, *commands: Sequence[str]) -> None:
    print("\nNext:", *(next_command(options, *command) for command in commands), sep="\n  ")


def _inputs(counts: dict[str, Any], options: Namespace) -> None:
    inputs = {
        name: parts
        for name, parts in counts.items()
        if name.split(".")[0] in ("kb", "dataset", "corpus")
    }
    for name, parts in inputs.items():
        used = (
            f"{part['used']:,} of {part['read']:,} {kind.replace('_', ' ')}"
            for kind, part in parts.items()
            if kind != "changes"
        )
        print(f"Read {name} and used {', '.join(used)}{' rows' if name == 'dataset' else ''}.")
        if "changes" in parts:
            print(
                "  {linked:,} documents were new or changed, and {removed:,} had gone.".format(
                    **parts["changes"]
                )
            )
    if found := counts.get("entities"):
        print(f"The text names {found['new']:,} entities that the KB lacks.")
    rejected = sum(part.get("rejected", 0) for parts in inputs.values() for part in parts.values())
    if rejected:
        listing = next_command(options, "sql", "SELECT * FROM rejects")
        print(f"Rejected {rejected:,} records: {listing}")
    for corpus, n in counts.get("unlinked", {}).items():
        print(
            f"{n:,} sentences of {corpus} named entities that the KB no longer has. "
            "They are linked again when score.corpora lists that corpus."
        )
    if orphaned := counts.get("orphaned_verdicts"):
        print(orphaned_verdicts(orphaned))
