"""Turn documents into sentences with linked mentions and ordered entity pairs."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from relpipe.config import BagSettings
from relpipe.ragged import offsets_of, ranges, row_of_each_value
from relpipe.text.cleaning import clean
from relpipe.text.document import Words
from relpipe.text.linker import Linked, link, words_of
from relpipe.text.mentions import Mentions
from relpipe.text.name_index import NameIndex
from relpipe.text.pairs import Places, closest_pairs
from relpipe.text.sentences import sentence_openers
from relpipe.text.sightings import sighted
from relpipe.text.tags import tags_of_spans
from relpipe.text.tokens import Tokens, tokenise

Recognise = Callable[[Sequence[str]], np.ndarray]
"""Gives [names, 4] for some sentences: the sentence's number, start, end and kind."""


class Discovery(NamedTuple):
    """How to find the names that the KB lacks."""

    blocked: Set[str] = frozenset()  # names that are never entities
    recognise: Recognise | None = None  # in place of the tagger


class _Sentences(NamedTuple):
    """The sentences of a batch of documents."""

    text: str
    bounds: np.ndarray  # [sentences + 1] in tokens
    spans: np.ndarray  # [sentences, 2] in `text`
    by_document: np.ndarray  # [documents + 1] first sentence of each document

    @classmethod
    def cut(cls, text: str, tokens: Tokens, opens: np.ndarray) -> "_Sentences":
        bounds = np.append(np.flatnonzero(opens), len(opens))
        spans = np.stack([tokens.start[bounds[:-1]], tokens.end[bounds[1:] - 1]], axis=1)
        return cls(text, bounds, spans, np.searchsorted(bounds, tokens.offsets))


class Aligned(NamedTuple):
    """A value for each document."""

    n_sentences: np.ndarray
    sentences: pa.Array  # lists of rows for that table
    sightings: pa.Array | None  # likewise, with discovery


def align(
    documents: pa.RecordBatch,
    index: NameIndex,
    limits: BagSettings,
    discovery: Discovery | None = None,
) -> Aligned:
    """`documents` has `title`, `text` and `mentions`. One with null `mentions` is linked here."""
    is_linked = documents["mentions"].is_valid().to_numpy(zero_copy_only=False)
    texts = documents["text"].fill_null("").to_pylist()
    texts = [text if linked else clean(text) for text, linked in zip(texts, is_linked, strict=True)]
    text, tokens = "".join(texts), tokenise(texts)
    opens = sentence_openers(texts, tokens)
    titles = [clean(title or "") for title in documents["title"].to_pylist()]

    if discovery and discovery.recognise:
        words = Words.of(
            tokens, opens, _recognised(text, tokens, opens, is_linked, discovery.recognise)
        )
    else:
        words = words_of(tokens, opens, index, bool(discovery))
    linked = link(tokens, words, tokenise(titles), index, bool(discovery))
    is_raw = ~is_linked[np.searchsorted(tokens.offsets, linked.first, "right") - 1]
    linked, sightings = Linked(*(column[is_raw] for column in linked)), None
    if discovery:
        mentions, sightings = sighted(linked, text, titles, tokens, words, index, discovery.blocked)
    else:
        ids = index.entity_ids.take(linked.entity)
        mentions = Mentions.linked(linked, tokens, ids, index.roles[linked.entity])
    if is_linked.any():
        mentions = mentions.merged(Mentions.given(documents["mentions"], tokens, index))

    first, stop = (
        np.searchsorted(tokens.end, mentions.start, "right"),
        np.searchsorted(tokens.start, mentions.end),
    )
    has_words = np.flatnonzero(first < stop)
    mentions, first, stop = mentions.take(has_words), first[has_words], stop[has_words]
    opens[ranges(first + 1, stop)[0]] = False  # Never split inside a name.
    sentences = _Sentences.cut(text, tokens, opens)
    entity = mentions.entity_id.dictionary_encode().indices.to_numpy().astype(np.int64)
    places = Places(
        entity,
        np.searchsorted(sentences.bounds, first, "right") - 1,
        mentions.start,
        mentions.roles,
    )

    passages = [
        _passages(sentences, mentions, places, limits, span) for span in range(1, limits.window + 1)
    ]
    opening = np.concatenate([first_sentences for first_sentences, _ in passages])
    order = np.argsort(opening, kind="stable")
    rows = pa.concat_arrays([rows for _, rows in passages]).take(order)
    by_document = np.searchsorted(opening[order], sentences.by_document)
    return Aligned(np.diff(sentences.by_document), _lists(by_document, rows), sightings)


def marked_pairs(rows: pa.Array) -> tuple[list[str], np.ndarray, np.ndarray, pa.Array]:
    """For rows with pairs, return the texts, and each pair's row, spans and two entity ids."""
    rows = rows.filter(rows.field("skipped").is_null())
    mentions, pairs = rows.field("mentions"), rows.field("pairs")
    row = pairs.value_parent_indices().to_numpy()
    ends = np.column_stack([pairs.flatten().field(end).to_numpy() for end in ("head", "tail")])
    named = mentions.values.take((ends + mentions.offsets.to_numpy()[row, None]).ravel())
    spans = np.column_stack([named.field(end).to_numpy() for end in ("char_start", "char_end")])
    return rows.field("text").to_pylist(), row, spans.reshape(-1, 4), named.field("entity_id")


def _recognised(
    text: str, tokens: Tokens, opens: np.ndarray, is_linked: np.ndarray, recognise: Recognise
) -> np.ndarray:
    """The tags that a slow model gives the documents that came without mentions."""
    sentences = _Sentences.cut(text, tokens, opens)
    spans = sentences.spans[~is_linked[row_of_each_value(sentences.by_document)]]
    sentence, start, end, kind = recognise([text[a:b] for a, b in spans.tolist()]).T
    return tags_of_spans(start + spans[sentence, 0], end + spans[sentence, 0], kind, tokens)


def _passages(
    sentences: _Sentences, mentions: Mentions, places: Places, limits: BagSettings, span: int
) -> tuple[np.ndarray, pa.Array]:
    """Find passages of `span` sentences with a mention in both the first and the last sentence.

    Return the index of each passage's first sentence, and its row for the `sentences` table.
    """
    linked = np.unique(places.sentence)
    opening = linked[np.isin(linked + span - 1, linked)]
    document = np.searchsorted(sentences.by_document, opening, "right") - 1
    fits = opening + span <= sentences.by_document[document + 1]
    opening, document = opening[fits], document[fits]
    first, stop = np.searchsorted(places.sentence, [opening, opening + span])

    too_long = (
        sentences.bounds[opening + span] - sentences.bounds[opening] > span * limits.max_tokens
    )
    limit = span * limits.max_entities
    n_entities, pair_offsets, pairs = closest_pairs(
        first, np.where(too_long, first, stop), places, limit, span
    )
    reasons = {
        "too_long": too_long,
        "one_entity": n_entities < 2,
        "too_many_entities": n_entities > limit,
        "no_pair": np.diff(pair_offsets) == 0,
    }
    skipped = np.select(list(reasons.values()), list(reasons), "")

    start, end = sentences.spans[opening, 0], sentences.spans[opening + span - 1, 1]
    inside, mention_offsets = ranges(first, stop)
    origin, size = np.repeat(start, stop - first), np.repeat(end - start, stop - first)
    rows = _structs(
        position=_int32(opening - sentences.by_document[document]),
        span=_int32(np.full(len(opening), span)),
        text=pa.array(
            [sentences.text[a:b] for a, b in zip(start.tolist(), end.tolist(), strict=True)],
            pa.string(),
        ),
        mentions=_lists(
            mention_offsets,
            _structs(
                entity_id=mentions.entity_id.take(inside),
                char_start=_int32(np.clip(mentions.start[inside] - origin, 0, size)),
                char_end=_int32(np.clip(mentions.end[inside] - origin, 0, size)),
            ),
        ),
        pairs=_lists(pair_offsets, _structs(head=_int32(pairs[:, 0]), tail=_int32(pairs[:, 1]))),
        skipped=pa.array(skipped, pa.string(), mask=skipped == ""),
        types=_types(mentions.type.take(inside), mention_offsets),
    )
    # Store every sentence with a mention. Drop a longer passage that has nothing to pair.
    kept = (span == 1) | ~np.isin(skipped, ["one_entity", "no_pair"])
    return opening[kept], rows.filter(pa.array(kept))


def _types(types: pa.Array, offsets: np.ndarray) -> pa.Array:
    """Return each passage's list of mention types, or an empty list if all are null."""
    so_far = offsets_of(types.is_valid().to_numpy(zero_copy_only=False))
    kept, offsets = ranges(
        offsets[:-1], np.where(np.diff(so_far[offsets]), offsets[1:], offsets[:-1])
    )
    return _lists(offsets, types.take(kept))


def _int32(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.int32))


def _lists(offsets: np.ndarray, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(_int32(offsets), values)


def _structs(**fields: pa.Array) -> pa.Array:
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))
