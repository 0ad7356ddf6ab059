"""What each document shows of each of its entities: names, kind, and the words around them."""

import re
from collections.abc import Sequence, Set

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit

from relpipe.ragged import offsets_of
from relpipe.text.document import COMMA, HE, IT, SHE, Words
from relpipe.text.kinds import KINDS, LABELS, OTHER_KIND, PERSON, PLACE
from relpipe.text.linker import Linked
from relpipe.text.mentions import Mentions
from relpipe.text.name_index import NameIndex
from relpipe.text.namesakes import cue, new_id
from relpipe.text.tagger import tagger
from relpipe.text.tokens import DIGIT, Tokens, tokenise

_QUALIFIED = re.compile(r"[(,]")
_CUES, _REACH = 20, 60  # the most words to keep, and the most tokens to look at on each side
_LEAST_RARITY = 11  # A commoner word tells nothing.


def sighted(
    linked: Linked,
    text: str,
    titles: Sequence[str],
    tokens: Tokens,
    words: Words,
    index: NameIndex,
    blocked: Set[str],
) -> tuple[Mentions, pa.Array]:
    """Return the mentions, and each document's list of rows for `sightings`.

    A new entity's id is made of its name alone, until `namesakes` tells those apart.
    """
    document = np.searchsorted(tokens.offsets, linked.first, "right") - 1
    spans = zip(
        tokens.start[linked.first].tolist(), tokens.end[linked.stop - 1].tolist(), strict=True
    )
    spelt = np.array([" ".join(text[start:end].split()) for start, end in spans], object)
    names, ids, qualifiers = _identities(linked, document, spelt, titles, tokens, index)
    is_kept = ~pd.Series(ids).isin([new_id(name) for name in blocked]).to_numpy()
    linked = Linked(*(column[is_kept] for column in linked))
    document, spelt, names, ids, qualifiers = (
        column[is_kept] for column in (document, spelt, names, ids, qualifiers)
    )

    number = pd.factorize(ids)[0]
    sighting = pd.factorize(document * len(ids) + number)[0]
    first = np.unique(sighting, return_index=True)[1]  # each sighting's first mention
    is_new = linked.entity >= len(index.flags)
    is_pronoun = (linked.stop - linked.first == 1) & np.isin(
        words.role[linked.first], (HE, SHE, IT)
    )
    kind = _kinds(linked, words, sighting, is_pronoun)
    qualifiers = np.where(qualifiers, qualifiers, _regions(linked, words, tokens, document))
    rarity = tagger().lexicon.rarity_of(tokens.folded)
    own = first[is_new[first]]
    bounds = tokens.offsets[document[own]], tokens.offsets[document[own] + 1]
    cues, n_cues = _cues(tokens, rarity, linked.first[own], linked.stop[own], *bounds)
    lengths = np.zeros(len(first), np.int64)
    lengths[is_new[first]] = n_cues

    all_ids = pa.array(ids, pa.string())
    columns = {
        "is_new": pa.array(is_new[first]),
        "found_id": all_ids.take(first),
        "name": pa.array(names[first], pa.string()),
        "spellings": _spellings(spelt[~is_pronoun], sighting[~is_pronoun], len(first)),
        "kind": pa.array(KINDS).take(kind),
        "n_mentions": pa.array(np.bincount(sighting), pa.int32()),
        "qualifier": pa.array((qualifiers * is_new)[first]),
        "cues": _lists(lengths, pa.array(cues)),
    }
    rows = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    roles = index.types.roles(LABELS)[kind[sighting]]
    roles[~is_new] = index.roles[linked.entity[~is_new]]
    by_document = np.bincount(document[first], minlength=len(titles))
    return Mentions.linked(linked, tokens, all_ids, roles), _lists(by_document, rows)


def _identities(
    linked: Linked,
    document: np.ndarray,
    spelt: np.ndarray,
    titles: Sequence[str],
    tokens: Tokens,
    index: NameIndex,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each mention's entity: its name here, its id, and what qualifies it in the title."""
    is_new = linked.entity >= len(index.flags)
    named_at = tokens.offsets[document] + linked.entity - len(index.flags)
    is_subject = is_new & (named_at == tokens.offsets[document + 1])
    parts = [_QUALIFIED.split(title, maxsplit=1) for title in titles]
    namer = np.searchsorted(linked.first, named_at).clip(max=len(spelt) - 1)
    # A pin or an abbreviation may have taken the place of the mention that named it.
    names = np.where(is_new & (linked.first[namer] == named_at), spelt[namer], spelt)
    names[is_subject] = np.array([" ".join(part[0].split()) for part in parts], object)[
        document[is_subject]
    ]

    ids = np.empty(len(names), object)
    ids[~is_new] = index.entity_ids.take(linked.entity[~is_new]).to_pylist()
    number, distinct = pd.factorize(names[is_new])
    ids[is_new] = np.array([new_id(name) for name in distinct], object)[number]
    rest = tokenise(["".join(part[1:]) for part in parts])
    first_words = np.append(rest.folded, 0)[rest.offsets[:-1]] * (np.diff(rest.offsets) > 0)
    return names, ids, first_words[document] * is_subject


def _kinds(
    linked: Linked, words: Words, sighting: np.ndarray, is_pronoun: np.ndarray
) -> np.ndarray:
    """Each sighting's kind, by a vote of its mentions. Longer names count for more."""
    votes = np.zeros((sighting.max(initial=-1) + 1, len(KINDS) + 1))  # the last for no tag
    votes[:, OTHER_KIND] = 0.5
    kind = (words.tag[linked.stop - 1].astype(int) - 1) // 2
    kind[is_pronoun & (words.role[linked.first] != IT)] = PERSON
    np.add.at(votes, (sighting, kind), np.minimum(linked.stop - linked.first, 2))
    return votes[:, :-1].argmax(1)


def _regions(linked: Linked, words: Words, tokens: Tokens, document: np.ndarray) -> np.ndarray:
    """The first word of the place that follows each mention, as in "Peru, Kansas", or 0."""
    last = tokens.offsets[document + 1] - 1
    comma, region = (np.minimum(linked.stop + n, last) for n in (0, 1))
    is_place = (words.tag[[linked.stop - 1, region]].astype(int) - 1) // 2 == PLACE
    return words.folded[region] * ((words.role[comma] == COMMA) & is_place.all(0))


def _spellings(spelt: np.ndarray, sighting: np.ndarray, n_sightings: int) -> pa.Array:
    number, distinct = pd.factorize(spelt)
    owner, number = np.divmod(pd.unique(sighting * len(spelt) + number), max(1, len(spelt)))
    values = pa.array(distinct, pa.string()).take(number[np.argsort(owner, kind="stable")])
    return _lists(np.bincount(owner, minlength=n_sightings), values)


@njit(cache=True, nogil=True)
def _cues(
    tokens: Tokens,
    rarity: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    text_first: np.ndarray,
    text_stop: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest uncommon words to each mention, and how many each has."""
    cues, lengths, n = np.empty(len(first) * _CUES, np.int32), np.zeros(len(first), np.int64), 0
    for mention in range(len(first)):
        name, begin = tokens.folded[first[mention] : stop[mention]], n
        for step in range(2 * _REACH):
            token = first[mention] - 1 - step // 2 if step % 2 else stop[mention] + step // 2
            if (
                text_first[mention] <= token < text_stop[mention]
                and n - begin < _CUES
                and tokens.kind[token] >= DIGIT
                and rarity[token] >= _LEAST_RARITY
                and tokens.folded[token] not in name
            ):
                cues[n] = cue(tokens.folded[token], rarity[token])
                n += cues[n] not in cues[begin:n]
        lengths[mention] = n - begin
    return cues[:n], lengths


def _lists(lengths: np.ndarray, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), values)
