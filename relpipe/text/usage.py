"""How names are used, from a KB that has a record for each mention in some annotated texts."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Term = tuple[str, ...]

_TOKEN = re.compile(r"\w+|[^\w\s]")
_MIN_ALIAS_USES = 1.5  # on average. A list of synonyms has 0 or 1.
_LONGEST_FRAGMENT = 4  # tokens
_MOST_INSIDE = 2  # longer names that hold a name, for each use of it alone
_N_COMPANIONS = 5
_PRIOR_PASSAGES = 2  # An entity in few passages is assumed to keep average company.
_COMPANION_WEIGHT = 6.0  # the support from a companion that is e times likelier than by chance


def term(name: str) -> Term:
    """Return the lower-cased tokens, which are equal for names that match the same text."""
    return tuple(_TOKEN.findall(name.lower()))


def counts_mentions(entities: pa.Table) -> bool:
    """Whether the records are mentions, as PubTator's are. Then aliases recur as well as names."""
    uses = pc.list_flatten(pc.list_slice(entities["name_uses"], 1))
    return len(uses) > 0 and pc.mean(uses).as_py() > _MIN_ALIAS_USES


def term_uses(entities: pa.Table) -> Counter[Term]:
    """Count the records that give each name, in any case and to any entity."""
    uses: Counter[Term] = Counter()
    for row in entities.select(["name", "aliases", "name_uses"]).to_pylist():
        for name, n in zip([row["name"], *row["aliases"]], row["name_uses"], strict=True):
            uses[term(name)] += n
    return uses


def fragments(uses: Counter[Term]) -> set[Term]:
    """Return the terms that are mostly pieces of longer names, such as "damage" or "receptor"."""
    inside = Counter(
        piece
        for name in uses
        for piece in {
            name[first : first + n]
            for n in range(1, min(len(name), _LONGEST_FRAGMENT + 1))
            for first in range(len(name) - n + 1)
        }
    )
    return {piece for piece, n in inside.items() if n > _MOST_INSIDE * (uses[piece] + 1)}


def companions(entities: pa.Table, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return which of the commonest entities suggest each one in `among`, and how strongly.

    So "mice" suggests the mouse's gene of a name. The arrays are entity, companion and weight.
    """
    passages = entities["passages"].combine_chunks()
    owner, passage = pc.list_parent_indices(passages).to_numpy(), passages.flatten().to_numpy()
    n_passages = np.bincount(owner, minlength=len(entities))
    common = np.argsort(-n_passages, kind="stable")[:_N_COMPANIONS]
    together = np.column_stack(
        [np.bincount(owner, np.isin(passage, passage[owner == each]))[among] for each in common]
    )  # [among, common]
    chance = n_passages[common] / len(np.unique(passage))
    share = (together + _PRIOR_PASSAGES * chance) / (n_passages[among, None] + _PRIOR_PASSAGES)
    row, column = np.nonzero((share > chance) & (among[:, None] != common))
    return among[row], common[column], _COMPANION_WEIGHT * np.log(share / chance)[row, column]
