"""The state of a lake, as tables to read."""

from typing import Any

from relpipe.cli.fact_reports import orphaned_verdicts
from relpipe.cli.printing import print_table

_LONGEST_ERROR = 100


def status(found: dict[str, Any]) -> None:
    health = "Healthy." if found["healthy"] else "The last run of a stage ended badly."
    print(f"{health} The current model is {found['model_id'] or 'none yet'}.\n")
    if found["orphaned_verdicts"]:
        print(orphaned_verdicts(found["orphaned_verdicts"]), end="\n\n")
    print_table(
        ["Run", "Stage", "Status", "Seconds", "Outcome"],
        [
            (run["run_id"], run["stage"], run["status"], round(run["seconds"] or 0), _outcome(run))
            for run in found["runs"]
        ],
    )
    print()
    print_table(["Table", "Rows"], [row for row in found["rows"].items() if row[1]])
    if found["drops"]:
        print()
        print_table(
            ["Input", "Records", "Reason", "Dropped", "Of"], [[*d.values()] for d in found["drops"]]
        )


def models(rows: list[dict[str, Any]]) -> None:
    print_table(
        ["Model", "Validation", "", "Epoch", ""],
        [
            (
                *(row[key] for key in ("model_id", "validation", "figure", "epoch")),
                ", ".join(key.replace("_", " ") for key in ("current", "in_facts") if row[key]),
            )
            for row in rows
        ],
    )


def _outcome(run: dict[str, Any]) -> str:
    counts = run["counts"] or {}
    if run["error"]:
        return run["error"].partition("\n")[0][:_LONGEST_ERROR]
    if "promoted" in counts:
        return "promoted" if counts["promoted"] else "not promoted"
    inputs = [
        parts["changes"]
        for key, parts in counts.items()
        if key.startswith("corpus.") and "changes" in parts
    ]
    documents = {what: sum(each[what] for each in inputs) for what in ("linked", "removed")}
    return ", ".join(
        [f"{n:,} documents {what}" for what, n in documents.items() if n]
        + [f"{n:,} facts {what}" for what, n in sorted(counts.get("changes", {}).items())]
    )
