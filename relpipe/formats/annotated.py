"""From a text with marked entities and relations, as annotation tools have it, to sentences."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, permutations
from typing import Any, NamedTuple

from relpipe.formats.ids import canonical_id
from relpipe.formats.records import Instance, Reject, label
from relpipe.formats.spans import Span, checked_span

MOST_ENTITIES = 20  # A sentence with more gives no NA pairs, as they grow with the square.
_LONGEST_SENTENCE = 20_000


class Marking(NamedTuple):
    start: int
    end: int
    name: str | None = None


class Link(NamedTuple):
    line: int
    head: Any  # a key of the text's entities
    tail: Any
    label: str


def instances(
    line: int, name: str, text: str, entities: Mapping[Any, Marking], links: Sequence[Link]
) -> Iterator[Instance | Reject]:
    """One for each link. Two entities that share a sentence and have no link are NA both ways.

    Raises ValueError if an entity's offsets are wrong, as the others' may be too.
    """
    spans = {key: checked_span(text, *entity) for key, entity in entities.items()}
    bounds = _sentence_bounds(text, list(spans.values()))
    pairs = []
    for link in links:
        if link.head not in spans or link.tail not in spans:
            raise ValueError(f"the relation {link.label} refers to an entity that is not marked")
        pairs.append((link.line, spans[link.head], spans[link.tail], link.label))
    linked = {frozenset(pair[1:3]) for pair in pairs}
    for _, group in groupby(sorted(set(spans.values())), lambda s: bisect_right(bounds, s[0])):
        together = list(group)
        for head, tail in permutations(together if len(together) <= MOST_ENTITIES else (), 2):
            if frozenset((head, tail)) not in linked and (head[1] <= tail[0] or tail[1] <= head[0]):
                pairs.append((line, head, tail, "NA"))
    if not pairs:
        yield Reject(line, "no sentence has two marked entities", is_expected=True)

    for number, (place, head, tail, written) in enumerate(pairs, 1):
        start = bounds[bisect_right(bounds, min(head[0], tail[0])) - 1]
        end = bounds[bisect_right(bounds, max(head[1], tail[1]) - 1)]
        if end - start > _LONGEST_SENTENCE:
            yield Reject(place, f"over {_LONGEST_SENTENCE:,} characters")
            continue
        sentence = text[start:end].lstrip()
        shift = end - len(sentence)
        head_at, tail_at = (
            (canonical_id(text[a:b]), a - shift, b - shift) for a, b in (head, tail)
        )
        own_id = f"{name}#{number}"
        yield Instance(
            place, sentence.rstrip(), *head_at, *tail_at, label(written), own_id, written
        )


def _sentence_bounds(text: str, spans: list[Span]) -> list[int]:
    """Where each sentence starts, and the last one ends. None starts inside an entity."""
    # These load the compiled tokeniser, which other formats do without.
    from relpipe.text.sentences import sentence_openers
    from relpipe.text.tokens import tokenise

    tokens = tokenise([text])
    opens = sentence_openers([text], tokens)
    for start, end in spans:
        opens[tokens.start.searchsorted(start, "right") : tokens.start.searchsorted(end)] = False
    return [0, *tokens.start[opens].tolist(), len(text)]
