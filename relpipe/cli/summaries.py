"""What a stage says when it ends: what it did, and what to type next."""

import json
import shlex
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from relpipe.cli.printing import print_table, printable

if TYPE_CHECKING:
    from relpipe.lake.tables import Lake

_NEW_FACTS = (
    "SELECT head_name, relation, tail_name, score FROM facts "
    "WHERE NOT in_kb ORDER BY score DESC LIMIT 20"
)
_BEST_OF_EACH_RELATION = """
SELECT head_name, relation, tail_name, score, sentence
FROM (SELECT *, row_number() OVER (PARTITION BY relation ORDER BY score DESC, head_id, tail_id) AS n
      FROM facts WHERE NOT in_kb) f
JOIN evidence USING (head_id, relation, tail_id)
WHERE n = 1 AND rank = 1 ORDER BY score DESC LIMIT 5
"""


def built(counts: dict[str, Any], options: Namespace) -> None:
    _inputs(counts, options)
    bags, positive = (
        sum(split[key] for split in counts["bags"].values()) for key in ("bags", "positive_bags")
    )
    print(f"Built {bags:,} bags; {positive:,} of them have a relation in the KB.")
    if options.command != "run":
        print(f"\nNext:\n  {_next(options, 'train')}")


def trained(model_id: str, counts: dict[str, Any], options: Namespace) -> None:
    best = counts["best"]
    if best["auc"] is None:
        print(f"Trained {model_id}. The validation split has too few facts to measure it.")
    else:
        print(f"Trained {model_id}: validation AUC {best['auc']:.3f} after epoch {best['epoch']}.")
    if options.command != "run":
        print(f"\nNext:\n  {_next(options, 'evaluate')}\n  {_next(options, 'score')}")


def scored(lake: "Lake", counts: dict[str, Any], options: Namespace) -> None:
    from relpipe.lake.query import query

    _inputs(counts, options)
    facts, new = next(
        query(lake, "SELECT count(*), count(*) FILTER (WHERE NOT in_kb) FROM facts").rows
    )
    print(f"Scored {counts['pairs']:,} pairs; {counts['pairs_passed']:,} passed the gate.")
    print(f"Found {facts:,} facts; the KB lacks {new:,} of them{', such as:' if new else '.'}")
    for head, relation, tail, score, sentence in query(lake, _BEST_OF_EACH_RELATION).rows:
        print("\n" + printable(f"  {score:.2f}  {head} ─{relation}→ {tail}"))
        print(printable(f"        “{sentence if len(sentence) <= 200 else sentence[:200] + '…'}”"))
    print(f"\nNext:\n  {_next(options, 'sql', _NEW_FACTS)}\n  {_next(options, 'evaluate')}")


def tuned(trials: list[dict[str, Any]], options: Namespace) -> None:
    ranked = sorted(trials, key=lambda trial: -(trial["auc"] or 0))
    names = list(trials[0]["settings"])
    rows = [
        (
            t["auc"],
            *(t["settings"][name] for name in names),
            t["error"] or ("as configured" if t is trials[0] else ""),
        )
        for t in ranked
    ]
    print_table(["Validation AUC", *names, ""], rows)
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
    print(f"\nNext, to train with the best:\n  {_next(options, 'train', *kept, *best)}")


def command_line(config: str, overrides: Sequence[str], command: str, *arguments: str) -> str:
    named = [] if config == "relpipe.yaml" else ["-c", config]
    lake = [override for override in overrides if override.startswith("lake=")]
    return shlex.join(["relpipe", command, *named, *arguments, *lake])


def _next(options: Namespace, command: str, *arguments: str) -> str:
    return command_line(options.config, options.overrides, command, *arguments)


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
        )
        print(f"Read {name} and used {', '.join(used)}{' rows' if name == 'dataset' else ''}.")
    rejected = sum(part.get("rejected", 0) for parts in inputs.values() for part in parts.values())
    if rejected:
        print(f"Rejected {rejected:,} records: {_next(options, 'sql', 'SELECT * FROM rejects')}")
